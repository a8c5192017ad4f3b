//! `index DOCUMENTS OUT`: for each word, the numbers of the documents that hold it, in order.

use std::io::Write;

use howdah::prelude::*;

fn index(job: &mut Job) -> Result<Plan> {
    job.lines()
        .map(|line, out: &mut Emit<Text, u32>| {
            let (document, text) = key_value(line, b'\t');
            let document = parse(document)?;
            words(text).try_for_each(|word| out.emit(word, document))
        })
        .reduce_with(Vec::new, |list: &mut Vec<u8>, word, documents, out: &mut Emit<Text, Text>| {
            list.clear();
            // Values arrive in input order, which is that of the documents.
            let mut last = None;
            while let Some(document) = documents.next()? {
                if last.replace(document) != Some(document) {
                    write!(list, ",{document}")?;
                }
            }
            out.emit(word, &list[1..])
        })
        .write()
}

fn main() -> std::process::ExitCode {
    howdah::main(index)
}
