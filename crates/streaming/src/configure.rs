//! Turns a Streaming command line into configuration keys.

use std::ffi::OsString;
use std::path::Path;

use howdah_core::conf::commands;
use howdah_core::conf::{self, Configuration};
use howdah_core::key::KeyOrder;
use howdah_core::partition::Partitioner;
use howdah_core::{Context, Error, Result};
use howdah_format::table::TableKind;
use howdah_format::{InputFormat, OutputFormat};
use howdah_runtime::spec;

use super::options::StreamingOptions;
use super::processor::{self, Processor, Role};
use super::program::{self, StreamingProgram};
use super::{PROGRAM, lookup, stderr};

const INPUT_FORMAT: &str = spec::INPUT_FORMAT[0];
const OUTPUT_FORMAT: &str = spec::OUTPUT_FORMAT[0];
const PARTITIONER: &str = "mapred.partitioner.class";
const RECORD_READER: &str = "stream.recordreader.class";
const STREAMING_PACKAGE: &str = "org.apache.hadoop.streaming";

/// What a command line asks for.
pub enum Request {
    /// The usage text.
    Help,
    /// A job for the native engine.
    Native(StreamingJob),
    /// A job that names this Java class, which is not built in.
    Java(String, StreamingJob),
}

/// A job, and how the client is to run it.
pub struct StreamingJob {
    /// All of the job.
    pub conf: Configuration,
    /// The output directory, as it was typed.
    pub output: String,
    /// Whether to return once the job has been submitted.
    pub background: bool,
    /// Whether to print the configuration.
    pub verbose: bool,
}

/// Applies the generic and the Streaming options in `arguments` to `conf`.
pub fn configure(mut conf: Configuration, arguments: Vec<OsString>) -> Result<Request> {
    let options = StreamingOptions::parse(conf::apply_generic_options(&mut conf, arguments)?)?;
    if options.has("help") || options.has("info") {
        return Ok(Request::Help);
    }
    options.required("input")?;
    let output = options.required("output")?.to_owned();
    apply_old_options(&mut conf, &options)?;
    conf.require(spec::INPUT, options.all("input").collect::<Vec<_>>().join(","), "-input")?;
    conf.require(spec::OUTPUT, &output, "-output")?;
    conf.set("howdah.program", PROGRAM);
    conf.set_default(spec::NAME, "streamjob");
    if let Some(directory) = std::env::current_dir().context(|| "the current directory")?.to_str() {
        conf.set(lookup::CLIENT_DIRECTORY, commands::encode(directory));
    }
    apply_settings(&mut conf, &options)?;
    let custom_stage = apply_stages(&mut conf, &options)?;
    let (background, verbose) = (options.has("background"), options.has("verbose"));
    if let Some(class) = custom_stage.or(custom_class(&conf)?) {
        return Ok(Request::Java(class, StreamingJob { conf, output, background, verbose }));
    }
    StreamingProgram::declare_types(&mut conf)?;
    if options.has("lazyOutput") {
        OutputFormat::make_lazy(&mut conf)?;
    }
    Ok(Request::Native(StreamingJob { conf, output, background, verbose }))
}

/// The options that generic ones have replaced.
fn apply_old_options(conf: &mut Configuration, options: &StreamingOptions) -> Result {
    if let Some(file) = options.first("additionalconfspec") {
        conf.add_file(file)?;
    }
    if let Some(uri) = options.first("dfs") {
        conf.set("fs.defaultFS", uri);
    }
    for setting in options.all("jobconf") {
        let (key, value) = assignment("jobconf", setting)?;
        conf.set(key, value);
    }
    for (option, key) in [("file", "tmpfiles"), ("cacheFile", "tmpfiles"), ("cacheArchive", "tmparchives")] {
        for item in options.all(option).flat_map(|list| list.split(',')) {
            // The other two take paths on the default file system.
            let uri = if option == "file" { conf::qualify_side_file(item)? } else { item.to_owned() };
            let list = match conf.raw(key) {
                Some(earlier) => format!("{earlier},{uri}"),
                None => uri,
            };
            conf.require(key, list, &format!("-{option}"))?;
        }
    }
    Ok(())
}

fn apply_settings(conf: &mut Configuration, options: &StreamingOptions) -> Result {
    let direct = [
        ("numReduceTasks", spec::REDUCES),
        ("outputformat", OUTPUT_FORMAT),
        ("partitioner", PARTITIONER),
        ("io", "stream.map.input"),
        ("io", "stream.map.output"),
        ("io", "stream.reduce.input"),
        ("io", "stream.reduce.output"),
        ("mapdebug", "mapreduce.map.debug.script"),
        ("reducedebug", "mapreduce.reduce.debug.script"),
    ];
    for (option, key) in direct {
        if let Some(value) = options.first(option) {
            conf.require(key, value, &format!("-{option}"))?;
        }
    }
    for variable in options.all("cmdenv") {
        conf.add_cmdenv(variable)?;
    }
    if options.has("verbose") {
        conf.set_default(stderr::Settings::ECHO, true);
    }
    if let Some(reader) = options.first("inputreader") {
        let mut items = reader.split(',');
        conf.require(RECORD_READER, in_package(items.next().unwrap_or_default(), STREAMING_PACKAGE), "-inputreader")?;
        conf.require(INPUT_FORMAT, in_package("StreamInputFormat", STREAMING_PACKAGE), "-inputreader")?;
        for (key, value) in items.map(|item| item.split_once('=').unwrap_or((item, ""))) {
            conf.require(&format!("stream.recordreader.{key}"), value, "-inputreader")?;
        }
    }
    if let Some(class) = options.first("inputformat") {
        const SHORT: [&str; 4] =
            ["TextInputFormat", "KeyValueTextInputFormat", "SequenceFileInputFormat", "SequenceFileAsTextInputFormat"];
        let class = match TableKind::named(class) {
            Some(kind) => kind.to_string(),
            None if SHORT.contains(&class) => in_package(class, "org.apache.hadoop.mapred"),
            None => in_package(class, STREAMING_PACKAGE),
        };
        // A record reader takes the place of these two formats' own.
        let yields = class.ends_with(".KeyValueTextInputFormat") || class.ends_with(".SequenceFileInputFormat");
        if !(yields && options.has("inputreader")) {
            conf.require(INPUT_FORMAT, class, "-inputformat")?;
        }
    }
    Ok(())
}

/// Stores the mapper, the combiner and the reducer. Returns one that is a Java class and not built in.
fn apply_stages(conf: &mut Configuration, options: &StreamingOptions) -> Result<Option<String>> {
    if options.first("reducer") == Some("NONE") {
        conf.require(spec::REDUCES, 0, "-reducer NONE")?;
    }
    let roles = if program::has_reducers(conf)? { &Role::ALL[..] } else { &Role::ALL[..1] };
    for &role in roles {
        // Hadoop's own keys would make its half of a task on a cluster run these classes too.
        let java_key = format!("mapred.{}.class", role.option());
        let preset = conf.get(&java_key)?;
        conf.unset(java_key);
        let Some(line) = options.first(role.option()).or(preset.as_deref()) else { continue };
        let option = format!("-{}", role.option());
        if role == Role::Reduce && line.eq_ignore_ascii_case("aggregate") {
            conf.require(&Role::Combine.class_key(), processor::AGGREGATE_COMBINER, &option)?;
            conf.require(&Role::Reduce.class_key(), processor::AGGREGATE_REDUCER, &option)?;
        } else if Processor::is_built_in(role, line) {
            conf.require(&role.class_key(), line, &option)?;
        } else if names_a_class(conf, line)? {
            return Ok(Some(line.to_owned()));
        } else {
            conf.require(role.command_key(), commands::encode(&with_shipped_name(line, options)), &option)?;
        }
    }
    Ok(None)
}

/// Hadoop tries to load the class. Without a JVM we go by its look, and by there being no such file.
fn names_a_class(conf: &Configuration, text: &str) -> Result<bool> {
    let is_identifier = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
    let (package, name) = text.rsplit_once('.').unwrap_or(("", text));
    let is_shipped = conf.get_list("tmpfiles")?.iter().any(|uri| uri.rsplit(['/', '#']).next() == Some(text));
    let has_jars = || conf.raw("tmpjars").is_some() || std::env::var_os("HADOOP_CLASSPATH").is_some();
    Ok(text.split('.').all(is_identifier)
        && name.starts_with(char::is_uppercase)
        && name.contains(char::is_lowercase)
        && !is_shipped
        && !Path::new(text).is_file()
        && (!package.is_empty() || has_jars() && lookup::installed(text).is_none()))
}

/// The first Java class that a setting names and that is not built in.
fn custom_class(conf: &Configuration) -> Result<Option<String>> {
    type Knows = fn(&str) -> bool;
    let settings: [(&str, Knows); 8] = [
        (INPUT_FORMAT, InputFormat::knows),
        (OUTPUT_FORMAT, OutputFormat::knows),
        (PARTITIONER, Partitioner::knows),
        (RECORD_READER, InputFormat::knows),
        ("mapreduce.job.output.key.comparator.class", KeyOrder::knows),
        ("mapreduce.job.output.group.comparator.class", |_| false),
        ("mapreduce.input.pathFilter.class", |_| false),
        ("stream.io.identifier.resolver.class", |_| false),
    ];
    for (key, knows) in settings {
        if let Some(class) = conf.get(key)?.filter(|class| !knows(class.trim())) {
            return Ok(Some(class));
        }
    }
    Ok(None)
}

/// `line`, with its program cut to its base name if `-file` ships that program.
fn with_shipped_name(line: &str, options: &StreamingOptions) -> String {
    let program = line.split(' ').next().unwrap_or_default();
    let real = std::fs::canonicalize(program).ok();
    let shipped = options.all("file").find(|file| real.is_some() && std::fs::canonicalize(file).ok() == real);
    match shipped.and_then(|file| Path::new(file).file_name()) {
        Some(name) => format!("{}{}", name.display(), &line[program.len()..]),
        None => line.to_owned(),
    }
}

fn in_package(class: &str, package: &str) -> String {
    if class.contains('.') { class.to_owned() } else { format!("{package}.{class}") }
}

fn assignment<'a>(option: &str, text: &'a str) -> Result<(&'a str, &'a str)> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.ok_or_else(|| Error::usage(format!("-{option} {text}: expected NAME=VALUE")))
}
