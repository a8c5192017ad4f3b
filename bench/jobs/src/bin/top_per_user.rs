//! `top_per_user VISITS OUT`: each user's ten latest visits. Users have about ten, so mappers can drop few.

use howdah::prelude::*;

fn top_per_user(job: &mut Job) -> Result<Plan> {
    job.lines()
        .map(|line, out: &mut Emit<Text, (u64, Text)>| {
            let [user, time, page] = fields(line, b'\t')?;
            out.emit(user, (parse(time)?, page))
        })
        .top_per_key::<u64>(10, |_, (time, _)| time)
        .write()
}

fn main() -> std::process::ExitCode {
    howdah::main(top_per_user)
}
