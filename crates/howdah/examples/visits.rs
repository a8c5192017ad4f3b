//! `visits DAY LOGS OUT`: groups one day's requests into visits, and finds that day's three commonest pages.

use howdah::prelude::*;

/// A longer pause starts a new visit.
const PAUSE_SECONDS: i64 = 30 * 60;

#[derive(Clone, Copy, Datum, Row)]
struct Visit<'a> {
    day: Date,
    visitor: &'a str,
    start: Timestamp,
    seconds: i64,
    pages: u32,
}

#[derive(Clone, Copy, Datum, Row)]
struct Popular<'a> {
    day: Date,
    page: &'a str,
    requests: u64,
}

fn visits(job: &mut Job) -> Result<Plan> {
    let [day, logs, output] = job.operands("DAY LOGS OUT")?;
    let day: Date = parse(day.as_bytes())?;
    job.conf_mut().set("howdah.output.partition-by", "day");
    job.conf_mut().set_default("howdah.output.mode", "replace-partitions");
    job.conf_mut().set_default("howdah.bad-records.max", 100);

    let requests = job
        .lines_of([logs])
        .map(move |line, out: &mut Emit<&str, (Timestamp, &str)>| {
            let [time, visitor, page] = fields(line, b' ')?;
            let time: Timestamp = parse(time)?;
            if time.date() != day {
                return Err(Error::msg(format!("{time} is not on {day}")));
            }
            out.emit(str::from_utf8(visitor)?, (time, str::from_utf8(page)?))
        })
        .then();

    let visits = requests
        .clone()
        .map(|(visitor, (time, _page)), out: &mut Emit<&str, Timestamp>| out.emit(visitor, time))
        .sort_values()
        .reduce(move |visitor, times, out: &mut Emit<(), Visit<'static>>| {
            let mut next = times.next()?;
            while let Some(start) = next {
                let mut visit = Visit { day, visitor, start, seconds: 0, pages: 0 };
                while let Some(time) = next
                    && time.seconds() - start.seconds() <= visit.seconds + PAUSE_SECONDS
                {
                    visit.seconds = time.seconds() - start.seconds();
                    visit.pages += 1;
                    next = times.next()?;
                }
                out.emit((), visit)?;
            }
            Ok(())
        });

    let popular = requests
        .map(|(_visitor, (_time, page)), out: &mut Emit<&str, Sum<u64>>| out.emit(page, 1))
        .top_by::<u64>(3, |_page, requests| requests)
        .map_pairs(move |page, requests, out: &mut Emit<(), Popular<'static>>| {
            out.emit((), Popular { day, page, requests })
        });

    job.write_all_to(&output, [popular.output_rows("popular.csv"), visits.output_rows("visits.parquet")])
}

fn main() -> std::process::ExitCode {
    howdah::main(visits)
}
