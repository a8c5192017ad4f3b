//! The compiler answers a newcomer's likeliest mistakes with what to write.
//!
//! Each mistake is one edit of a program that compiles.

use std::collections::HashMap;

use howdah_testkit::{Outcome, Scratch};
use serde_json::Value;

const PROGRAM: &str = r#"
use howdah::prelude::*;

#[derive(Clone, Copy, Datum)]
struct Visit<'a> {
    #[datum(as = Desc<u64>)] time: u64,
    page: &'a str,
}

fn define(job: &mut Job) -> Result<Plan> {
    let seen = job.counter("Visits", "Seen");
    let visits = job.lines().map(move |line, out: &mut Emit<&str, Visit>| {
        let [user, time, page] = fields(line, b' ')?;
        out.count(seen, 1);
        out.emit(str::from_utf8(user)?, Visit { time: parse(time)?, page: str::from_utf8(page)? })
    });
    let counts = job.lines().map(|line, out: &mut Emit<&str, Sum<u64>>| {
        for word in words(line) {
            out.emit(str::from_utf8(word)?, 1)?;
        }
        Ok(())
    });
    visits
        .reduce(|user, values, out: &mut Emit<&str, u64>| {
            let mut latest = 0;
            while let Some(visit) = values.next()? {
                latest = visit.time.max(latest);
            }
            out.emit(user, latest)
        })
        .join(counts)
        .top_by::<u64>(10, |_, (_, count)| count)
        .write()
}

fn main() -> std::process::ExitCode {
    howdah::main(define)
}
"#;

/// A name, the right text, the wrong text that replaces it, and what the first error must say.
const MISTAKES: &[[&str; 4]] = &[
    ["string_key", "Emit<&str, Sum<u64>>", "Emit<String, Sum<u64>>", "for a `String`, write `&str`"],
    ["no_derive", "Emit<&str, u64>|", "Emit<&str, std::time::Duration>|", "write `#[derive(Clone, Copy, Datum)]`"],
    ["no_copy", "Clone, Copy, Datum", "Clone, Datum", "#[derive(Copy)]"],
    ["narrow_sum", "Sum<u64>", "Sum<u8>", "write `Sum<u64>`"],
    ["wrong_emit_type", "emit(str::from_utf8(word)?, 1)", "emit(word, 1)", "`str::from_utf8(text)?`"],
    ["no_emit_type", "out: &mut Emit<&str, u64>|", "out|", "giving this closure parameter an explicit type"],
    ["string_field", "page: &'a str", "page: String", "write `&'a str`, in `struct Visit<'a>`"],
    ["text_field", "page: &'a str", "page: Text", "write `&'a [u8]`, in `struct Visit<'a>`"],
    ["wrapped_field", "#[datum(as = Desc<u64>)] time: u64", "time: Desc<u64>", "write `#[datum(as = Desc<u64>)]`"],
    ["enum_key", "fn main()", "#[derive(Clone, Copy, Datum)] enum Kind { A }\nfn main()", "emit `variant as u8`"],
    [
        "for_values",
        "while let Some(visit) = values.next()?",
        "for visit in values",
        "while let Some(value) = values.next()?",
    ],
    ["no_move", "move |line", "|line", "use the `move` keyword"],
    ["no_ok", "        Ok(())\n", "", "Ok(())"],
    ["join_keys", ".join(counts)", ".join(counts.count())", "give both the same type of key"],
    ["no_field_type", "top_by::<u64>", "top_by", "as in `top_by::<u64>(…)`"],
];

#[test]
fn each_mistake_is_told_what_to_write() {
    let scratch = Scratch::new();
    scratch.run(["new", "mistakes", "--lang", "rust"]).success();
    scratch.write("mistakes/src/main.rs", PROGRAM);
    for [name, right, wrong, _] in MISTAKES {
        assert_eq!(PROGRAM.matches(right).count(), 1, "{name}");
        scratch.write(format!("mistakes/src/bin/{name}.rs"), PROGRAM.replace(right, wrong));
    }

    // A build finds the library as the template's own test leaves it. A check would go through all of it again.
    let built = Outcome::of(
        &mut scratch.cargo_shell("cd mistakes && cargo build --release --keep-going --message-format json"),
    );
    let mut first_errors = HashMap::new();
    let mut has_built_the_program = false;
    for line in built.text().lines() {
        let event: Value = serde_json::from_str(line).unwrap();
        let target = event["target"]["name"].as_str().unwrap_or_default().to_owned();
        has_built_the_program |= target == "mistakes" && event["reason"] == "compiler-artifact";
        if event["message"]["level"] == "error" {
            first_errors.entry(target).or_insert_with(|| event["message"]["rendered"].as_str().unwrap().to_owned());
        }
    }
    assert!(has_built_the_program, "{:?}\n{}", first_errors.get("mistakes"), built.stderr);

    let mut unhelpful = String::new();
    for [name, _, _, advice] in MISTAKES {
        let said = first_errors.get(*name).map_or("it compiles", String::as_str);
        if !said.contains(advice) {
            unhelpful += &format!("{name} does not say {advice:?}:\n{said}\n");
        }
    }
    assert!(unhelpful.is_empty(), "{unhelpful}");
}
