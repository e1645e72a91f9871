//! `futhark-ir profile`

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use clap::ValueHint;
use ide::Runnable;
use ide::profile::Profile;

use super::input::Input;
use super::run::{note_warnings, read_arguments, read_program, report_failure, runnable, takes_arguments};
use super::run_settings::{Tuning, read_tuning_file};
use super::terminal::Terminal;
use super::{Failure, FromSource, Reading, Status, print, print_to_stderr};
use crate::files::rep_of;
use crate::futhark;
use crate::profile::{json, text};
use crate::tuning::{self, Setting};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The entry point to run
    #[arg(short, long = "entry-point", value_name = "ENTRY", value_hint = ValueHint::Other, default_value = "main")]
    entry: String,
    #[command(flatten)]
    tuning: Tuning,
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    /// Compare with a second run on the same input: of another dump, or with a tuning file or NAME=VALUE,...
    #[arg(long, value_name = "OTHER", value_hint = ValueHint::FilePath)]
    against: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    from_source: FromSource,
    /// A dump, or a `.fut` file with --pipeline
    file: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The findings, and the top of each table
    Human,
    /// One object with everything
    Json,
}

/// A program with its tuning parameters.
#[derive(Clone)]
struct Subject {
    /// What the report calls it.
    name: String,
    input: &'static Input,
    runnable: Runnable,
    settings: Vec<Setting>,
}

pub(super) fn run(arguments: Arguments) -> Result<Status, Failure> {
    let Arguments { entry, tuning, format, against, reading, from_source, file } = &arguments;
    let mut subject = Subject::read(&from_source.dump_of(file)?, *reading)?;
    subject.settings = tuning.settings(&subject.runnable)?;
    let expects_values = takes_arguments(&subject.runnable, entry)?;
    let other = against.as_deref().map(|other| subject.counterpart(other, &arguments)).transpose()?;
    let values = read_arguments(expects_values)?;
    let Some(profile) = subject.profile(entry, &values) else { return Ok(Status::Failure) };
    let report = match (other, format) {
        (None, Format::Human) => text::report(&subject.name, &profile),
        (None, Format::Json) => format!("{}\n", json::report(&profile)),
        (Some(other), _) => {
            let Some(other_profile) = other.profile(entry, &values) else {
                print_to_stderr(&format!("note: that was the second run, of {}\n", other.name));
                return Ok(Status::Failure);
            };
            match format {
                Format::Human => text::comparison([&subject.name, &other.name], [&profile, &other_profile]),
                Format::Json => format!("{}\n", json::comparison(&profile, &other_profile)),
            }
        }
    };
    print(std::io::stdout(), report).map(|()| Status::Success)
}

impl Subject {
    fn read(dump: &Path, reading: Reading) -> Result<Subject, Failure> {
        let input = read_program(dump, reading)?;
        let runnable = runnable(input)?;
        note_warnings(input);
        Ok(Subject { name: input.name.clone(), input, runnable, settings: Vec::new() })
    }

    /// What `--against` names.
    fn counterpart(&self, other: &Path, arguments: &Arguments) -> Result<Subject, Failure> {
        let overrides = match other.to_str().filter(|text| text.contains('=') && !other.exists()) {
            Some(list) => {
                list.split(',').map(tuning::parse_setting).collect::<Result<_, _>>().map_err(|cause| {
                    Failure::of_call(anyhow!("--against {list} is neither a file nor settings: {cause}"))
                })?
            }
            None if rep_of(other).is_none() && tuning::is_tuning_file(other) => {
                read_tuning_file(other, &self.runnable)?
            }
            None => return self.other_program(other, arguments),
        };
        let name = format!("{} with {}", self.name, other.display());
        Ok(Subject { name, settings: [self.settings.clone(), overrides].concat(), ..self.clone() })
    }

    /// It gets those of the settings that it has a parameter for.
    fn other_program(&self, file: &Path, arguments: &Arguments) -> Result<Subject, Failure> {
        let dump =
            if futhark::is_source(file) { arguments.from_source.dump_of(file)? } else { file.to_owned() };
        let reading = Reading { rep: rep_of(&dump).or(arguments.reading.rep), ..arguments.reading };
        let other = Subject::read(&dump, reading)?;
        takes_arguments(&other.runnable, &arguments.entry)
            .map_err(|failure| Failure { cause: failure.cause.context(other.name.clone()), ..failure })?;
        let params = other.runnable.tuning_params();
        let known = self.settings.iter().filter(|(name, _)| params.iter().any(|param| param.is_set_by(name)));
        Ok(Subject { settings: known.cloned().collect(), ..other })
    }

    /// Reports a run that fails.
    fn profile(&self, entry: &str, values: &[u8]) -> Option<Profile> {
        let Subject { input, runnable, settings, .. } = self;
        let text = input.snapshot.text(input.file);
        Terminal::new(input, runnable)
            .watch(|terminal| runnable.profile(text, entry, values, settings, terminal))
            .map_err(|failure| report_failure(input, runnable, &failure))
            .ok()
    }
}
