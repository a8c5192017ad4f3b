//! The environment variables that settings give to tasks, and the references to other variables in their values.

use std::ffi::OsString;
use std::ops::Range;

use howdah_core::Result;
use howdah_core::conf::Configuration;

use super::TaskKind;

/// Hadoop reads this list in place of a task's own, if that is not set.
pub const CHILD_KEY: &str = "mapred.child.env";

/// The key that lists the variables of tasks of `kind`.
pub fn key_of(kind: TaskKind) -> String {
    format!("mapreduce.{kind}.env")
}

/// The variables of tasks of `kind`, in order and with each name once. Their references are not expanded.
pub fn of_tasks(conf: &Configuration, kind: TaskKind) -> Result<Vec<(String, String)>> {
    let key = key_of(kind);
    let mut given = Vec::new();
    if conf.raw(&key).is_none_or(str::is_empty) {
        given = conf.get_variables(CHILD_KEY)?;
    }
    given.extend(conf.get_variables(&key)?);

    let mut variables: Vec<(String, String)> = Vec::new();
    for (name, value) in given {
        variables.retain(|(earlier, _)| *earlier != name);
        variables.push((name, value));
    }
    Ok(variables)
}

/// `$NAME`, `${NAME}` or YARN's own `{{NAME}}`, in a value.
pub struct Reference<'a> {
    /// The variable that it stands for.
    pub name: &'a str,
    /// Where it is in the value.
    pub span: Range<usize>,
    /// Whether it is `$NAME`, the only form that Hadoop's client expands.
    pub is_bare: bool,
}

/// The references in `value`, from left to right.
pub fn references(value: &str) -> Vec<Reference<'_>> {
    let mut found = Vec::new();
    for (start, _) in value.match_indices(['$', '{']) {
        for (open, close) in [("${", "}"), ("{{", "}}"), ("$", "")] {
            let Some(rest) = value[start..].strip_prefix(open) else { continue };
            let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
            let (name, after) = rest.split_at(length);
            if name.starts_with(|c: char| !c.is_ascii_digit()) && after.starts_with(close) {
                let span = start..start + open.len() + length + close.len();
                found.push(Reference { name, span, is_bare: close.is_empty() });
            }
        }
    }
    found
}

/// `value` with each reference replaced by what `look_up` gives for it.
pub fn expand(value: &str, look_up: impl Fn(&Reference) -> OsString) -> OsString {
    let mut expanded = OsString::new();
    let mut done = 0;
    for reference in references(value) {
        expanded.push(&value[done..reference.span.start]);
        expanded.push(look_up(&reference));
        done = reference.span.end;
    }
    expanded.push(&value[done..]);
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_expanded_in_all_three_forms() {
        let marked = |value| expand(value, |reference| format!("<{}>", reference.name).into());
        assert_eq!(marked("$A/${A}b/{{A_1}}/$1$"), "<A>/<A>b/<A_1>/$1$");
        assert_eq!(marked("é${{A}}{{{B}}}$$C"), "é$<A>{<B>}$<C>");
        assert_eq!(marked("${A {{B} {C} ${}"), "${A {{B} {C} ${}");
    }

    #[test]
    fn a_single_variable_adds_to_the_list_for_both_kinds() {
        let conf = Configuration::from_pairs([
            (CHILD_KEY, "A=1,B=2"),
            ("mapreduce.map.env.A", "3"),
            ("mapreduce.reduce.env", "C=4"),
        ]);
        let listed = |kind| of_tasks(&conf, kind).unwrap().iter().map(|(n, v)| format!("{n}={v} ")).collect::<String>();
        assert_eq!([listed(TaskKind::Map), listed(TaskKind::Reduce)], ["B=2 A=3 ", "C=4 "]);
    }
}
