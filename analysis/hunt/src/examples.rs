//! The inputs that a hunt tries.

use driver::{Case, Runnable, TestBench};
use eval::value::Role;
use eval::{FailureKind, Value};

use crate::trial::{Symptom, WORK_FOR_GIVEN_INPUT, WORK_FOR_MADE_UP_INPUT};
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
    pub(crate) is_made_up: bool,
}

impl Example {
    pub(crate) fn most_work(&self) -> u64 {
        if self.is_made_up { WORK_FOR_MADE_UP_INPUT } else { WORK_FOR_GIVEN_INPUT }
    }

    /// The compiler moves asserts out of loops that may not run, and most programs would show that on some empty input.
    pub(crate) fn excuses(&self, symptom: &Symptom) -> bool {
        let is_empty =
            |value: &Value| value.elements.is_empty() || (value.shape.is_empty() && value.elements == [0]);
        let fails_assert =
            matches!(symptom, Symptom::Failure(failure) if failure.kind == FailureKind::Assert);
        self.is_made_up && fails_assert && self.input.iter().any(is_empty)
    }
}

/// With a note for each test case that cannot be read.
pub(crate) fn examples(
    source: &Runnable,
    Inputs { entry, given, cases, bench }: Inputs<'_>,
) -> Result<(Vec<Example>, Vec<String>), Stop> {
    let interface = |entry: &str| source.interface(entry).map_err(|failure| Stop(failure.message));
    let example = |entry: &str, input, stated, is_made_up| Example {
        entry: entry.to_owned(),
        input,
        stated,
        is_made_up,
    };
    if let Some(bytes) = given {
        let entry = entry.unwrap_or("main");
        let input = eval::value::read(bytes, &interface(entry)?.inputs, Role::Argument)
            .map_err(|it| Stop(it.to_string()))?;
        return Ok((vec![example(entry, input, None, false)], Vec::new()));
    }
    entry.map(interface).transpose()?;
    let is_wanted = |name: &str| entry.is_none_or(|entry| entry == name);
    let (mut examples, mut unread) = (Vec::new(), Vec::new());
    for case in cases.iter().filter(|case| is_wanted(case.entry())) {
        match source.small_example(case, bench) {
            Ok(Some((input, stated))) => examples.push(example(case.entry(), input, stated, false)),
            Ok(None) => {}
            Err(why) => unread.push(format!("left out {}: {why}", case.title())),
        }
    }
    for (entry, function) in
        source.lowered().program.entry_points().filter(|(entry, _)| is_wanted(&entry.name))
    {
        let inputs = made_up::inputs(function, &interface(&entry.name)?);
        examples.extend(inputs.into_iter().map(|input| example(&entry.name, input, None, true)));
    }
    Ok((examples, unread))
}
