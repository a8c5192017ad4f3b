//! `top VISITS OUT`: the ten latest visits to each topic, with their times and users.

use howdah::prelude::*;

fn top(job: &mut Job) -> Result<Plan> {
    job.lines()
        .map(|line, out: &mut Emit<Text, (u64, Text)>| {
            let [user, time, page] = fields(line, b'\t')?;
            let [_, _, topic] = fields(page, b'/')?;
            out.emit(topic, (parse(time)?, user))
        })
        .top_per_key::<u64>(10, |_, (time, _)| time)
        .write()
}

fn main() -> std::process::ExitCode {
    howdah::main(top)
}
