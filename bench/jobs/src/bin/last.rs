//! `last VISITS OUT`: each user's latest page, by `last_per_key`.

use howdah::prelude::*;

fn last(job: &mut Job) -> Result<Plan> {
    job.lines()
        .map(|line, out: &mut Emit<Text, (u64, Text)>| {
            let [user, time, page] = fields(line, b'\t')?;
            out.emit(user, (parse(time)?, page))
        })
        .last_per_key::<u64>(|_, (time, _)| time)
        .map_pairs(|user, (_, page), out: &mut Emit<Text, Text>| out.emit(user, page))
        .write()
}

fn main() -> std::process::ExitCode {
    howdah::main(last)
}
