//! Turns generated C into an executable with the system's C compiler.

use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, anyhow, bail, ensure};
use tempfile::TempDir;

/// `CFLAGS` come after these, and so override them.
const DEFAULT_FLAGS: [&str; 2] = ["-O3", "-fno-math-errno"];
/// A fused multiply-add would change results, so this comes last.
const EXACT_FLOATS: &str = "-ffp-contract=off";
const PROGRAM_FILE: &str = "program.c";
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// Replaces `output` in one step, so a build that fails or is cancelled leaves it as it was.
pub(crate) fn compile(
    c_source: &str,
    flags: &[&str],
    output: &Path,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<()> {
    let cannot_write = || format!("cannot write the executable {}", output.display());
    let target = std::path::absolute(output).with_context(cannot_write)?;
    ensure!(target.is_file() || !target.exists(), "{}: it is not a regular file", cannot_write());
    let staging = staging_beside(&target).with_context(cannot_write)?;

    let mut compiler = Compiler::from_environment(is_cancelled)?;
    compiler.flags.extend(flags.iter().map(|&flag| flag.to_owned()));
    let sources = TempDir::new().context("cannot create a temporary folder")?;
    for (name, text) in
        codegen::RUNTIME.iter().map(|file| (file.name, file.text)).chain([(PROGRAM_FILE, c_source)])
    {
        fs::write(sources.path().join(name), text).context("cannot write the C source")?;
    }
    let runtime = compiler.runtime_object(sources.path())?;
    let executable = staging.path().join("executable");
    compiler.run(&[
        sources.path().join(PROGRAM_FILE).as_ref(),
        runtime.as_ref(),
        "-lm".as_ref(),
        "-o".as_ref(),
        executable.as_ref(),
    ])?;
    fs::rename(executable, target).with_context(cannot_write)
}

struct Compiler<'a> {
    program: String,
    flags: Vec<String>,
    is_cancelled: &'a dyn Fn() -> bool,
}

impl Compiler<'_> {
    fn from_environment(is_cancelled: &dyn Fn() -> bool) -> Result<Compiler<'_>> {
        let mut command = words_of("CC")?.into_iter();
        let program = command.next().unwrap_or_else(|| "cc".to_owned());
        let flags = command
            .chain(DEFAULT_FLAGS.map(String::from))
            .chain(words_of("CFLAGS")?)
            .chain([EXACT_FLOATS.to_owned()]);
        Ok(Compiler { program, flags: flags.collect(), is_cancelled })
    }

    /// The compiled runtime, from the cache if it is there. Builds that race write the same object, and
    /// each puts it in place whole.
    fn runtime_object(&self, sources: &Path) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (codegen::RUNTIME, &self.program, &self.flags, self.run(&["--version".as_ref()])?).hash(&mut hasher);
        let name = format!("runtime-{:016x}.o", hasher.finish());
        let cached = dirs::cache_dir().map(|cache| cache.join("futhark-ir").join(&name));
        if let Some(cached) = cached.as_ref().filter(|cached| cached.is_file()) {
            return Ok(cached.clone());
        }
        let object = sources.join(name);
        self.run(&[
            "-c".as_ref(),
            sources.join(codegen::RUNTIME_ROOT).as_ref(),
            "-o".as_ref(),
            object.as_ref(),
        ])?;
        // The cache only saves time, so a build goes on without it.
        _ = cached.map(|cached| publish(&object, &cached));
        Ok(object)
    }

    /// Gives what the compiler printed.
    fn run(&self, args: &[&OsStr]) -> Result<String> {
        // Nothing reads a pipe while this thread polls, so a full one would stall the compiler.
        let mut log = tempfile::tempfile().context("cannot create a temporary file")?;
        let mut command = Command::new(&self.program);
        command
            .args(&self.flags)
            .args(args)
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?);
        let mut child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                anyhow!("the C compiler `{}` was not found: install gcc or clang, or set CC", self.program)
            }
            _ => anyhow!("cannot start the C compiler `{}`: {error}", self.program),
        })?;
        let status = loop {
            if (self.is_cancelled)() {
                child.kill().and_then(|()| child.wait()).context("cannot stop the C compiler")?;
                bail!("the build was cancelled");
            }
            match child.try_wait()? {
                Some(status) => break status,
                None => thread::sleep(POLL_INTERVAL),
            }
        };
        let mut bytes = Vec::new();
        log.rewind()?;
        log.read_to_end(&mut bytes)?;
        let printed = String::from_utf8_lossy(&bytes).trim_end().to_owned();
        ensure!(status.success(), "the C compiler `{}` failed ({status}):\n{printed}", self.program);
        Ok(printed)
    }
}

/// Splits an environment variable as a shell would, without running one.
fn words_of(variable: &str) -> Result<Vec<String>> {
    let text = env::var_os(variable).unwrap_or_default();
    shlex::split(&text.to_string_lossy()).with_context(|| format!("{variable} has an unclosed quote"))
}

/// A folder from which a file can be renamed to `target`.
fn staging_beside(target: &Path) -> io::Result<TempDir> {
    TempDir::with_prefix_in(".futhark-ir-", target.parent().unwrap_or(target))
}

fn publish(file: &Path, target: &Path) -> io::Result<()> {
    target.parent().map_or(Ok(()), fs::create_dir_all)?;
    let staging = staging_beside(target)?;
    let staged = staging.path().join("file");
    fs::copy(file, &staged)?;
    fs::rename(staged, target)
}
