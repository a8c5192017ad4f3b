//! Sorts lines by the text before the first tab. Lines with equal keys keep their order.

use howdah::prelude::*;

pub fn define(job: &mut Job) -> Result<Plan> {
    job.lines()
        .map(|line, out: &mut Emit<Text, Text>| {
            let (key, value) = key_value(line, b'\t');
            out.emit(key, value)
        })
        .shuffle()
        .write()
}
