//! `run --show` and `run --why`, which put the debugger's questions in a terminal.

use anyhow::anyhow;
use clap::ValueHint;
use ide::debug::{self, Arrival, Breakpoint, Cause, Debugger, Motion, Reason, StopPlaces};
use ide::{Packed, RunFailure, Runnable};

use super::input::Input;
use super::report::Source;
use super::streams::print_verbatim;
use super::{Failure, Status, print};

/// A statement with bodies is cut to the start of its head.
const STATEMENT_WIDTH: usize = 80;

#[derive(clap::Args)]
pub(super) struct Inquiry {
    /// Print each value that this variable gets; its tag may be left out
    #[arg(long, value_name = "NAME", value_hint = ValueHint::Other, conflicts_with = "shuffle")]
    show: Vec<String>,
    /// Print where a result or a variable came from, such as `0[3]` or `xs_12[1, 2]`, in place of the results
    #[arg(long, value_name = "RESULT[INDEX]", value_hint = ValueHint::Other, conflicts_with_all = ["shuffle", "binary"])]
    why: Option<String>,
}

struct Printer<'a> {
    source: Source<'a>,
    places: StopPlaces<'a>,
}

impl Inquiry {
    pub(super) fn is_empty(&self) -> bool {
        self.show.is_empty() && self.why.is_none()
    }

    /// `conclude` prints the results or the failure.
    pub(super) fn answer(
        &self,
        input: &Input,
        runnable: &Runnable,
        debugger: &mut Debugger<'_>,
        conclude: impl Fn(Result<Vec<Packed<'_>>, RunFailure>) -> Result<Status, Failure>,
    ) -> Result<Status, Failure> {
        let mut shown = Vec::new();
        for name in &self.show {
            shown.extend(bindings(debugger, name)?);
        }
        debugger.set_breakpoints(
            &shown.iter().map(|&(stop, _)| breakpoint(vec![stop], false)).collect::<Vec<_>>(),
        );
        let arrival = debugger.go(Motion::Continue, &mut |debugger, number| show(debugger, &shown[number].1));
        let status = match (arrival, &self.why) {
            (Arrival::Ended(Ok(_)), Some(_)) => {
                debugger.go_to(debugger.time() - 1).map(|()| Status::Success).map_err(Failure::of_work)?
            }
            (Arrival::Ended(result), _) => {
                return conclude(result.map_err(|failure| runnable.locate(failure)));
            }
            (Arrival::Failed(failure), _) => conclude(Err(runnable.locate(failure)))?,
            _ => unreachable!("nothing pauses the run"),
        };
        let Some(subject) = &self.why else { return Ok(status) };
        let subject = bring_into_view(debugger, subject, status)?;
        let causes = debug::why(debugger, &subject)
            .map_err(|refusal| Failure::of_call(anyhow!("--why: {refusal}")))?;
        let printer = Printer {
            source: Source::new(input),
            places: StopPlaces::new(&input.snapshot, input.file, runnable, debugger.stops()),
        };
        print(std::io::stdout(), printer.tree(&causes, &causes[0], "", "")).map(|()| status)
    }
}

/// The variables of this name, each with the stop that follows its binding.
fn bindings(debugger: &Debugger<'_>, name: &str) -> Result<Vec<(usize, String)>, Failure> {
    let all: Vec<_> =
        debugger.stops_after_binding(name).into_iter().map(|(stop, name)| (stop, name.to_string())).collect();
    if all.is_empty() {
        return Err(Failure::of_call(anyhow!("the entry point reaches no scalar or array `{name}`")));
    }
    Ok(all)
}

fn breakpoint(at: Vec<usize>, stops: bool) -> Breakpoint {
    let mut breakpoint = Breakpoint::default();
    (breakpoint.at, breakpoint.stops) = (at, stops);
    breakpoint
}

fn show(debugger: &Debugger<'_>, name: &str) {
    let whole = debugger.whole_value(0, name).ok().flatten().map(|value| value.to_string());
    let value =
        whole.or_else(|| Some(debug::value_text(&debugger.evaluate(0, name).ok()?))).unwrap_or_default();
    let inside = Some(debug::whereabouts(debugger)).filter(|it| !it.is_empty()).map(|it| format!("  ({it})"));
    print_verbatim(&format!("{name} = {value}{}", inside.unwrap_or_default()));
}

/// Yields the subject as an expression with a whole name. For a variable that is out of scope, the run goes back to its last value.
fn bring_into_view(debugger: &mut Debugger<'_>, subject: &str, status: Status) -> Result<String, Failure> {
    let (name, indices) = subject.split_at(subject.find('[').unwrap_or(subject.len()));
    let name = name.trim();
    let path = name
        .strip_prefix("result")
        .map_or(name, |rest| if rest.is_empty() { "0" } else { rest.trim_start() });
    let name = match path.starts_with(|c: char| c.is_ascii_digit()).then(|| debugger.result_variable(path)) {
        Some(variable) => {
            variable.map_err(|refusal| Failure::of_call(anyhow!("--why: {refusal}")))?.to_string()
        }
        None => name.to_owned(),
    };
    let (stops, names): (Vec<usize>, Vec<String>) = bindings(debugger, &name)?.into_iter().unzip();
    if debugger.evaluate(0, &name).is_err() {
        debugger.set_breakpoints(&[breakpoint(stops, true)]);
        if !matches!(debugger.go(Motion::ReverseContinue, &mut |_, _| {}), Arrival::Breakpoints(_)) {
            let when = if status == Status::Success { "in this run" } else { "before the failure" };
            return Err(Failure::of_call(anyhow!("--why: `{name}` gets no value {when}")));
        }
    }
    Ok(names.into_iter().rfind(|name| debugger.evaluate(0, name).is_ok()).unwrap_or(name) + indices)
}

impl Printer<'_> {
    /// `first` comes before the first line, and `rest` before the others.
    fn tree(&self, all: &[Cause], cause: &Cause, first: &str, rest: &str) -> String {
        let fact = format!("{first}{} = {}", cause.subject, cause.value);
        let mut text = match &cause.reason {
            Reason::Statement { stop, whereabouts, is_followed, .. } => {
                let source = self
                    .places
                    .source(*stop)
                    .map(|it| format!(" ({}:{})", it.path, it.line))
                    .unwrap_or_default();
                let inside =
                    if whereabouts.is_empty() { String::new() } else { format!(", in {whereabouts}") };
                let (line, code) =
                    (self.source.line(self.places.range(*stop)), self.places.code(*stop, STATEMENT_WIDTH));
                let (bar, more) =
                    (if cause.operands.is_empty() { ' ' } else { '│' }, if *is_followed { "" } else { " …" });
                let derived = if self.places.is_derived(*stop) { "derived from " } else { "" };
                format!("{fact}  ←  {code}{more}\n{rest}{bar} {derived}line {line}{source}{inside}\n")
            }
            Reason::Argument(argument) if *argument == cause.subject => format!("{fact}, from the input\n"),
            Reason::Argument(argument) => format!("{fact}, which is {argument} of the input\n"),
            Reason::Index => format!("{fact}, an index\n"),
            _ => fact + "\n",
        };
        for (position, &operand) in cause.operands.iter().enumerate() {
            let (branch, stem) =
                if position + 1 < cause.operands.len() { ("├─ ", "│  ") } else { ("└─ ", "   ") };
            text += &self.tree(all, &all[operand], &format!("{rest}{branch}"), &format!("{rest}{stem}"));
        }
        text
    }
}
