//! The inputs that a hunt tries.

use driver::{Case, Runnable, TestBench};
use eval::Value;
use eval::value::Role;

use crate::trial::{WORK_FOR_GIVEN_INPUT, WORK_FOR_MADE_UP_INPUT};
use crate::{Stop, made_up};

/// Where inputs come from. Others are made up, unless there is a `given` one.
pub struct Inputs<'a> {
    /// Only this entry point is run.
    pub entry: Option<&'a str>,
    pub given: Option<&'a [u8]>,
    pub cases: &'a [Case],
    pub bench: &'a mut dyn TestBench,
}

/// An input, before its right results are known.
pub(crate) struct Example {
    pub(crate) entry: String,
    pub(crate) input: Vec<Value>,
    pub(crate) stated: Option<Vec<Value>>,
    pub(crate) most_work: u64,
}

/// With a note for each test case that cannot be read.
pub(crate) fn examples(
    source: &Runnable,
    Inputs { entry, given, cases, bench }: Inputs<'_>,
) -> Result<(Vec<Example>, Vec<String>), Stop> {
    let interface = |entry: &str| source.interface(entry).map_err(|failure| Stop(failure.message));
    let example =
        |entry: &str, input, stated, most_work| Example { entry: entry.to_owned(), input, stated, most_work };
    if let Some(bytes) = given {
        let entry = entry.unwrap_or("main");
        let input = eval::value::read(bytes, &interface(entry)?.inputs, Role::Argument)
            .map_err(|it| Stop(it.to_string()))?;
        return Ok((vec![example(entry, input, None, WORK_FOR_GIVEN_INPUT)], Vec::new()));
    }
    entry.map(interface).transpose()?;
    let is_wanted = |name: &str| entry.is_none_or(|entry| entry == name);
    let (mut examples, mut unread) = (Vec::new(), Vec::new());
    for case in cases.iter().filter(|case| is_wanted(case.entry())) {
        match source.small_example(case, bench) {
            Ok(Some((input, stated))) => {
                examples.push(example(case.entry(), input, stated, WORK_FOR_GIVEN_INPUT))
            }
            Ok(None) => {}
            Err(why) => unread.push(format!("left out {}: {why}", case.title())),
        }
    }
    for (entry, function) in
        source.lowered().program.entry_points().filter(|(entry, _)| is_wanted(&entry.name))
    {
        let inputs = made_up::inputs(function, &interface(&entry.name)?);
        examples.extend(
            inputs.into_iter().map(|input| example(&entry.name, input, None, WORK_FOR_MADE_UP_INPUT)),
        );
    }
    Ok((examples, unread))
}
