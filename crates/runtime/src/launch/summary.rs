//! The few lines that end a run on a terminal.

use super::report::{Report, StepReport};

/// How many of the job's own counters are listed.
const COUNTERS_SHOWN: usize = 12;

/// The summary of a run that has succeeded, with a newline after each line.
pub(super) fn summary(report: &Report) -> String {
    let place = if report.is_on_cluster() { "on YARN" } else { "on this machine" };
    let time = duration(report.finished.unwrap_or_default().saturating_sub(report.started));
    let jobs = match &report.steps[..] {
        [] => String::new(),
        [only] => format!(", as {}", only.id),
        [.., last] => format!(", in {} steps; the last was {}", report.steps.len(), last.id),
    };
    let mut text = format!("Succeeded in {time} {place}{jobs}\n");
    let mut add = |label: &str, value: String| text += &format!("  {label:<9} {}\n", printable(&value));

    if let Some(output) = &report.output {
        add("Output", output.clone());
    }
    add("Records", format!("{} in, {} out", grouped(report.records_in), grouped(report.records_out)));
    if report.records_rejected > 0 {
        add("Rejected", format!("{}, kept in the output's _rejects", grouped(report.records_rejected)));
    }
    let own: Vec<_> = report.counters.iter().filter(|entry| !entry.is_builtin()).collect();
    for (index, entry) in own.iter().take(COUNTERS_SHOWN).enumerate() {
        let label = if index == 0 { "Counters" } else { "" };
        let sign = if entry.value < 0 { "-" } else { "" };
        add(label, format!("{}: {} = {sign}{}", entry.group, entry.name, grouped(entry.value.unsigned_abs())));
    }
    if own.len() > COUNTERS_SHOWN {
        add("", format!("and {} more, which `howdah job -status` lists", own.len() - COUNTERS_SHOWN));
    }
    if let Some(skew) = worst_skew(&report.steps) {
        add("Skew", skew);
    }
    text
}

/// A loop would name the same key in every step, so only the largest of the run is named.
fn worst_skew(steps: &[StepReport]) -> Option<String> {
    let skewed = steps.iter().enumerate().filter_map(|(index, step)| Some((index, step.skewed_key.as_ref()?)));
    let (index, key) = skewed.max_by_key(|(_, key)| key.records)?;
    let all_records = steps[index].counters.value(howdah_core::counters::REDUCE_INPUT_RECORDS);
    let share = key.records * 100 / all_records.max(1);
    let step = if steps.len() > 1 { format!(" in step {}", index + 1) } else { String::new() };
    Some(format!("the key {:?} has {share}% of the reducers' {} records{step}", key.key, grouped(all_records)))
}

/// A job's data must not move the terminal's cursor.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

fn duration(millis: u64) -> String {
    let seconds = millis / 1000;
    match seconds {
        0..10 => format!("{:.2} s", millis as f64 / 1000.0),
        10..60 => format!("{seconds} s"),
        60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_numbers_and_times_for_people() {
        assert_eq!([0, 999, 1000, 12_003_040].map(grouped), ["0", "999", "1,000", "12,003,040"]);
        assert_eq!([42, 12_900, 61_000, 7_500_000].map(duration), ["0.04 s", "12 s", "1 min 1 s", "2 h 5 min"]);
    }
}
