//! Jobs that read and write the rows of tables, and that set bad records aside.

use howdah::prelude::*;

const FORMAT: &str = "mapreduce.job.outputformat.class";
const MAX_BAD: &str = "howdah.bad-records.max";

#[derive(Clone, Copy, Datum, Row)]
struct Sale<'a> {
    city: &'a str,
    amount: i64,
}

fn totals(job: &mut Job) -> Result<Plan> {
    job.rows::<Sale>().map(|sale, out: &mut Emit<&str, Sum<i64>>| out.emit(sale.city, sale.amount)).shuffle().write()
}

fn error_of(outcome: Result<howdah::job::TestOutput>) -> String {
    outcome.unwrap_err().to_string()
}

#[derive(Clone, Row)]
struct Place<'a> {
    name: &'a str,
    height: Option<u16>,
}

#[derive(Row)]
struct Everything<'a> {
    flag: bool,
    small: i8,
    ratio: f32,
    #[row(as = "decimal(9,2)")]
    price: Option<Decimal>,
    day: Date,
    #[row(name = "seen_at", as = "timestamp_ns")]
    seen: Timestamp,
    #[row(as = "binary")]
    blob: &'a [u8],
    tags: List<'a, Option<&'a str>>,
    counts: Map<'a, &'a str, i64>,
    home: Option<Place<'a>>,
    trips: Vec<Place<'a>>,
    r#type: String,
}

const EVERYTHING: &str = concat!(
    r#"{"flag":true,"small":-128,"ratio":0.1,"price":2.50,"day":"1582-10-04","seen_at":"2024-01-31T09:30:00.000000001Z","#,
    r#""blob":"AP8=","tags":["a\"",null],"counts":{"x":1},"home":{"name":"é","height":null},"#,
    r#""trips":[{"name":"","height":65535}],"type":"t"}"#,
    "\n",
    r#"{"flag":false,"small":0,"ratio":1.0,"price":null,"day":"2024-02-29","seen_at":"1969-12-31T23:59:59Z","#,
    r#""blob":"","tags":[],"counts":{},"home":null,"trips":[],"type":""}"#,
    "\n",
);

#[test]
fn every_type_survives_each_format() {
    let copy = |job: &mut Job| job.rows::<Everything>().write_rows();
    let binary = [("parquet", cfg!(feature = "parquet")), ("avro", cfg!(feature = "avro"))];
    let binary = binary.into_iter().filter(|(_, is_built)| *is_built).map(|(format, _)| format);
    for format in ["jsonl", "csv", "tsv"].into_iter().chain(binary) {
        let table = howdah::test(copy).set(FORMAT, format).input_suffix(".jsonl").run(EVERYTHING).unwrap();
        let (name, bytes) = table.files.first_key_value().unwrap();
        assert_eq!(*name, format!("part-m-00000.{format}"));
        let again = howdah::test(copy).input_suffix(&format!(".{format}")).run(bytes).unwrap();
        assert_eq!(again.text, EVERYTHING, "{format}");
    }
}

#[test]
fn columns_are_found_by_name_in_each_file() {
    let out = howdah::test(totals).input("amount,city\n1,007\n").run("id;City;Amount\n9;007;2\n9;Oslo;5\n").unwrap();
    assert_eq!(out.text, "007\t3\nOslo\t5\n");
    let error = error_of(howdah::test(totals).run("town,amount\nOslo,1\n"));
    assert!(error.contains("there is no column city; the columns are town, amount"), "{error}");
}

#[test]
fn a_later_steps_missing_column_is_found_before_the_first_runs() {
    let define = |job: &mut Job| {
        let first = job.generate(1, |_, _: &mut Emit<&str, i64>| Err(Error::msg("the first step ran")));
        let sales = job.rows::<Sale>().map(|sale, out: &mut Emit<&str, i64>| out.emit(sale.city, sale.amount));
        sales.join_small(first).write()
    };
    let error = error_of(howdah::test(define).run("town,amount\nOslo,1\n"));
    assert!(error.contains("there is no column city"), "{error}");
}

#[test]
fn a_bad_row_is_named_by_its_line_however_the_file_is_cut() {
    let text = format!("Title\ncity,amount\n{}Rome,many\n", "\"two\nlines\",1\n\n".repeat(500));
    for split_size in [100, 1 << 20] {
        let job = howdah::test(totals).set("mapreduce.input.fileinputformat.split.maxsize", split_size);
        let error = error_of(job.run(&text));
        assert!(error.contains("line 1503") && error.contains("column amount: \"many\""), "{error}");
    }
}

#[test]
fn bad_rows_and_the_records_that_a_mapper_fails_on_are_set_aside() {
    let define = |job: &mut Job| {
        let checked = job.rows::<Sale>().map(|sale, out: &mut Emit<&str, Sum<i64>>| {
            out.emit(sale.city, sale.amount)?;
            if sale.amount < 0 { Err(Error::msg("it is negative")) } else { Ok(()) }
        });
        checked.shuffle().write()
    };
    let text = "city,amount\nRome,1\nRome\nRome,-4\nRome,x\nRome,2\n";
    let out = howdah::test(define).set(MAX_BAD, 3).run(text).unwrap();
    assert_eq!(out.text, "Rome\t3\n");
    for reject in [r#""line":3,"#, r#""line":4,"cause":"it is negative","record":"Rome,-4""#, r#""line":5,"#] {
        assert!(out.rejects.contains(reject), "{}", out.rejects);
    }
    assert!(error_of(howdah::test(define).set(MAX_BAD, 2).run(text)).contains("more bad records than the 2"));
}

#[test]
fn only_an_error_about_a_record_of_the_input_sets_it_aside() {
    let numbers = |job: &mut Job| job.lines().map(|line, out: &mut Emit<u8, ()>| out.emit(parse(line)?, ()));
    let out = howdah::test(|job| numbers(job).write()).set(MAX_BAD, 1).run("1\nx\n2").unwrap();
    assert!(out.text == "1\n2\n" && out.rejects.contains(r#""line":2,"#), "{out:?}");

    let by_hand = |job: &mut Job| {
        let mapped = job.lines().map_task(|lines, out: &mut Emit<u8, ()>| {
            while let Some(line) = lines.next()? {
                match parse(line) {
                    Ok(number) => out.emit(number, ())?,
                    Err(error) => lines.reject(error)?,
                }
            }
            Ok(())
        });
        mapped.write()
    };
    assert_eq!(howdah::test(by_hand).set(MAX_BAD, 1).run("1\nx\n2").unwrap().text, out.text);

    let later = |job: &mut Job| numbers(job).shuffle().map(|_, _: &mut Emit<u8, ()>| Err(Error::msg("late"))).write();
    assert!(error_of(howdah::test(later).set(MAX_BAD, 9).run("1")).contains("late"));
    let panics = |job: &mut Job| job.lines().map(|_, _: &mut Emit<u8, ()>| panic!("a bug")).write();
    assert!(error_of(howdah::test(panics).set(MAX_BAD, 9).run("1")).contains("a bug"));
}

#[test]
fn decimals_sort_by_value_and_equal_ones_are_one_key() {
    let count = |job: &mut Job| {
        job.lines().map(|line, out: &mut Emit<Decimal, Sum<u64>>| out.emit(parse(line)?, 1)).shuffle().write()
    };
    let most = "9".repeat(38);
    let sorted = format!("-{most} -100 -1.25 -1.2 -0.001 0 0.{} 0.5 1 1.05 10 {most}", "0".repeat(37) + "1");
    let input = sorted.split(' ').rev().chain(["1.00", "-0.0", "1e1"]).collect::<Vec<_>>().join("\n");
    let out = howdah::test(count).run(input).unwrap();
    let keys: Vec<_> = out.text.lines().map(|line| line.split_once('\t').unwrap().0).collect();
    assert_eq!(keys.join(" "), sorted);
    assert_eq!(out.text.matches("\t2\n").count(), 3);
}

#[test]
fn a_list_passes_through_a_shuffle() {
    #[derive(Clone, Copy, Datum, Row)]
    struct Post<'a> {
        tags: List<'a, Option<&'a str>>,
        id: u8,
    }
    let sort = |job: &mut Job| {
        let keyed = job.rows::<Post>().map(|post, out: &mut Emit<u8, Post<'static>>| out.emit(post.id, post));
        keyed.shuffle().map_pairs(|_, post, out: &mut Emit<(), Post<'static>>| out.emit((), post)).write_rows()
    };
    let (first, second) = ("{\"tags\":[],\"id\":1}\n", "{\"tags\":[\"\\u0000\\u0001\",null,\"\"],\"id\":2}\n");
    let out = howdah::test(sort).input_suffix(".jsonl").run([second, first].concat()).unwrap();
    assert_eq!(out.text, [first, second].concat());
}

#[test]
fn each_output_has_its_own_format_and_partitions() {
    let define = |job: &mut Job| {
        let sales = job.rows::<Sale>().map(|sale, out: &mut Emit<(), Sale<'static>>| out.emit((), sale)).then();
        let by_city = sales.clone().output_rows("sales.csv").set("howdah.output.partition-by", "city");
        job.write_all([by_city, sales.count().output("count")])
    };
    let out = howdah::test(define).run("city,amount\nRome,1\na/b,2\nRome,3\n").unwrap();
    assert_eq!(out.text_of("sales.csv/city=Rome"), "amount\n1\n3\n");
    assert_eq!([out.text_of("sales.csv/city=a%2Fb"), out.text_of("count")], ["amount\n2\n", "3\n"]);
}

#[test]
fn a_declared_type_must_suit_its_field_and_its_values() {
    #[derive(Row)]
    struct Wrong {
        #[row(as = "date")]
        n: i64,
    }
    #[derive(Row)]
    struct Narrow {
        #[row(as = "decimal(3,1)")]
        n: Decimal,
    }
    let error = error_of(howdah::test(|job| job.rows::<Wrong>().write_rows()).run("n\n1"));
    assert!(error.contains("the field n holds long, and cannot be date"), "{error}");
    let error = error_of(howdah::test(|job| job.rows::<Narrow>().write_rows()).run("n\n1.25"));
    assert!(error.contains("1.25 does not fit in decimal(3,1)"), "{error}");
}
