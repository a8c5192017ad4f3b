//! `latest VISITS OUT`: each user's latest page, by secondary sort.

use howdah::prelude::*;

fn latest(job: &mut Job) -> Result<Plan> {
    job.lines()
        .map(|line, out: &mut Emit<Text, (Desc<u64>, Text)>| {
            let [user, time, page] = fields(line, b'\t')?;
            out.emit(user, (parse(time)?, page))
        })
        .sort_values()
        .reduce(|user, visits, out: &mut Emit<Text, Text>| match visits.next()? {
            Some((_, page)) => out.emit(user, page),
            None => Ok(()),
        })
        .write()
}

fn main() -> std::process::ExitCode {
    howdah::main(latest)
}
