//! The history file by which Hadoop's history server, and so its client, knows a one-container job.
//!
//! It is Avro in JSON: a line that says so, a schema, then one event a line. Hadoop resolves the schema against its
//! own, so this one declares only the events in the file and is derived from them.

use std::collections::HashSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::container::Container;
use crate::counters::{Counters, Entry};
use crate::task::JobStatus;

const PACKAGE: &str = "org.apache.hadoop.mapreduce.jobhistory";
/// Hyphens divide the parts of the file's name, so they are escaped too.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_');
const NAME_LIMIT: usize = 50;

/// A job that has ended, and where it ran.
pub(super) struct History<'a> {
    pub status: &'a JobStatus,
    pub container: &'a Container,
    pub launched: u64,
    pub conf_path: String,
    /// Who may view the job, and who may modify it.
    pub acls: [String; 2],
}

/// The value of a field, which also gives its type.
enum Field {
    Text(String),
    Nullable(String),
    Int(u32),
    Long(u64),
    Flag(bool),
    Acls([String; 2]),
    Counters(&'static str, Counters),
}

struct Event {
    kind: String,
    record: &'static str,
    fields: Vec<(&'static str, Field)>,
}

impl History<'_> {
    /// The server lists jobs from their file names alone.
    pub fn file_name(&self) -> String {
        let JobStatus { id, started, maps, reduces, state, .. } = self.status;
        let [user, name, queue] = [&self.status.user, &self.status.name, &self.status.queue].map(|it| name_part(it));
        let (finished, launched) = (self.finished(), self.launched);
        format!("{id}-{started}-{user}-{name}-{finished}-{maps}-{reduces}-{state}-{queue}-{launched}.jhist")
    }

    /// The line that the server copies to its log of all jobs.
    /// It is ASCII, after its length, as Java's `writeUTF` has it.
    pub fn summary(&self) -> Vec<u8> {
        let JobStatus { id, started, maps, reduces, state, .. } = self.status;
        let [user, name, queue] = [&self.status.user, &self.status.name, &self.status.queue].map(|it| name_part(it));
        let (finished, launched) = (self.finished(), self.launched);
        let line = format!(
            "jobId={id},submitTime={started},launchTime={launched},finishTime={finished},numMaps={maps},\
             numReduces={reduces},user={user},queue={queue},status={state},jobName={name}"
        );
        [&(line.len() as u16).to_be_bytes(), line.as_bytes()].concat()
    }

    pub fn contents(&self) -> String {
        let events = self.events();
        let mut text = format!("Avro-Json\n{}\n", schema(&events));
        for Event { kind, record, fields } in events {
            // Avro reads the fields in the schema's order, which a JSON map would not keep.
            let fields: Vec<_> = fields.iter().map(|(name, field)| format!("\"{name}\":{}", field.value())).collect();
            text += &format!("{{\"type\":\"{kind}\",\"event\":{{\"{PACKAGE}.{record}\":{{{}}}}}}}\n", fields.join(","));
        }
        text
    }

    fn finished(&self) -> u64 {
        self.status.finished.unwrap_or(self.launched)
    }

    fn events(&self) -> [Event; 4] {
        use Field::*;
        let Self { status, container, launched, .. } = *self;
        let text = |value: &dyn ToString| Text(value.to_string());
        let event = |kind: &str, record, fields| Event { kind: kind.to_owned(), record, fields };
        let master = vec![
            ("applicationAttemptId", Text(container.attempt_name())),
            ("startTime", Long(launched)),
            ("containerId", text(&container.id)),
            ("nodeManagerHost", text(&container.host)),
            ("nodeManagerPort", Int(container.port)),
            ("nodeManagerHttpPort", Int(container.http_port)),
        ];
        let submitted = vec![
            ("jobid", text(&status.id)),
            ("jobName", text(&status.name)),
            ("userName", text(&status.user)),
            ("submitTime", Long(status.started)),
            ("jobConfPath", text(&self.conf_path)),
            ("acls", Acls(self.acls.clone())),
            ("jobQueueName", text(&status.queue)),
        ];
        let inited = vec![
            ("jobid", text(&status.id)),
            ("launchTime", Long(launched)),
            ("totalMaps", Int(status.maps)),
            ("totalReduces", Int(status.reduces)),
            ("jobStatus", text(&"INITED")),
            ("uberized", Flag(true)),
        ];
        let mut ended = vec![
            ("jobid", text(&status.id)),
            ("finishTime", Long(self.finished())),
            ("finishedMaps", Int((status.maps as f32 * status.map_progress) as u32)),
            ("finishedReduces", Int((status.reduces as f32 * status.reduce_progress) as u32)),
        ];
        ended.extend(["failedMaps", "failedReduces", "killedMaps", "killedReduces"].map(|name| (name, Int(0))));
        let ended = if status.succeeded() {
            ended.extend([
                ("totalCounters", Counters("TOTAL_COUNTERS", status.counters.clone())),
                ("mapCounters", Counters("MAP_COUNTERS", Default::default())),
                ("reduceCounters", Counters("REDUCE_COUNTERS", Default::default())),
            ]);
            event("JOB_FINISHED", "JobFinished", ended)
        } else {
            let cause = Nullable(status.failure.clone().unwrap_or_default());
            ended.extend([("jobStatus", text(&status.state)), ("diagnostics", cause)]);
            event(&format!("JOB_{}", status.state), "JobUnsuccessfulCompletion", ended)
        };
        [
            event("AM_STARTED", "AMStarted", master),
            event("JOB_SUBMITTED", "JobSubmitted", submitted),
            event("JOB_INITED", "JobInited", inited),
            ended,
        ]
    }
}

impl Field {
    fn value(&self) -> Value {
        match self {
            Self::Text(text) => json!(text),
            Self::Nullable(text) => json!({ "string": text }),
            Self::Int(number) => json!(number),
            Self::Long(number) => json!(number),
            Self::Flag(flag) => json!(flag),
            Self::Acls([view, modify]) => {
                json!({ "mapreduce.job.acl-view-job": view, "mapreduce.job.acl-modify-job": modify })
            }
            Self::Counters(name, counters) => {
                let count = |it: &Entry| json!({ "displayName": it.label(), "name": it.name, "value": it.value });
                let group = |entries: &[Entry]| {
                    let counts: Vec<_> = entries.iter().map(count).collect();
                    json!({ "counts": counts, "displayName": entries[0].group_label(), "name": entries[0].group })
                };
                let entries: Vec<_> = counters.iter().collect();
                let groups: Vec<_> = entries.chunk_by(|a, b| a.group == b.group).map(group).collect();
                json!({ "groups": groups, "name": name })
            }
        }
    }

    /// A named type is spelt out at its first use only, which `defined` keeps track of.
    fn schema(&self, defined: &mut HashSet<&str>) -> Value {
        let string = || json!("string");
        let array = |items| json!({ "type": "array", "items": items });
        match self {
            Self::Text(_) => string(),
            Self::Nullable(_) => json!(["null", "string"]),
            Self::Int(_) => json!("int"),
            Self::Long(_) => json!("long"),
            Self::Flag(_) => json!("boolean"),
            Self::Acls(_) => json!({ "type": "map", "values": "string" }),
            Self::Counters(..) if !defined.insert("JhCounters") => json!("JhCounters"),
            Self::Counters(..) => {
                let count =
                    record("JhCounter", [("displayName", string()), ("name", string()), ("value", json!("long"))]);
                let group =
                    record("JhCounterGroup", [("counts", array(count)), ("displayName", string()), ("name", string())]);
                record("JhCounters", [("groups", array(group)), ("name", string())])
            }
        }
    }
}

fn record(name: &str, fields: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let fields: Vec<_> = fields.into_iter().map(|(name, kind)| json!({ "name": name, "type": kind })).collect();
    json!({ "type": "record", "name": name, "namespace": PACKAGE, "fields": fields })
}

fn schema(events: &[Event]) -> Value {
    let mut defined = HashSet::new();
    let kinds: Vec<_> = events.iter().map(|event| &event.kind).collect();
    let records = events.iter().map(|event| {
        record(event.record, event.fields.iter().map(|(name, field)| (*name, field.schema(&mut defined))))
    });
    let kind = json!({ "type": "enum", "name": "EventType", "symbols": kinds });
    record("Event", [("type", kind), ("event", records.collect())])
}

/// `text`, escaped, and cut between two characters so that the whole name fits any file system.
fn name_part(text: &str) -> String {
    let mut part = String::new();
    for character in text.chars() {
        let escaped = utf8_percent_encode(character.encode_utf8(&mut [0; 4]), ESCAPED).to_string();
        if part.len() + escaped.len() > NAME_LIMIT {
            break;
        }
        part += &escaped;
    }
    if part.is_empty() { "NA".to_owned() } else { part }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_short_part() {
        assert_eq!(name_part("a-b/c d,e"), "a%2Db%2Fc%20d%2Ce");
        assert_eq!(name_part(&"é".repeat(99)), "%C3%A9".repeat(8));
        assert_eq!(name_part(""), "NA");
    }
}
