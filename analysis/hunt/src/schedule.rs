//! The passes of a pipeline, and the flags that make the compiler stop after each.

use std::ops::Range;

use ir::Release;

/// The passes before this one are those of the pipeline without memory.
const FIRST_WITH_MEMORY: &str = "explicit allocations";

/// What `futhark dev --help` tells.
pub(crate) struct Help {
    pub(crate) version: String,
    flags: Vec<String>,
}

pub(crate) struct Schedule {
    /// As the log names them.
    pub(crate) passes: Vec<String>,
    /// The first is the program as it is given, and the last is the real pipeline.
    pub(crate) stages: Vec<Stage>,
    /// Passes that no stage runs.
    left_out: Vec<usize>,
}

/// A point at which the program can be seen.
pub(crate) struct Stage {
    pub(crate) flags: Vec<String>,
    /// The passes that run here and not in the stage before. Mostly that is one.
    pub(crate) adds: Vec<usize>,
}

impl Help {
    /// `None` if it is not the text of Futhark.
    pub(crate) fn new(text: &str) -> Option<Help> {
        let version = text.lines().next().unwrap_or_default().trim().trim_end_matches('.').to_owned();
        let flags = text.split_whitespace().filter(|word| word.starts_with("--"));
        let flags = flags.filter_map(|flag| flag.split(['=', '[']).next()).map(str::to_owned).collect();
        Some(Help { version, flags }).filter(|help| help.flag("simplify").is_some())
    }

    /// A version that is not known counts as the latest before it, or else as the oldest.
    pub(crate) fn release(&self) -> Release {
        let numbers =
            |text: &str| -> Vec<u32> { text.split('.').map_while(|part| part.parse().ok()).collect() };
        let own =
            self.version.split_whitespace().map(numbers).find(|it| it.len() > 1).unwrap_or(vec![u32::MAX]);
        Release::ALL
            .iter()
            .copied()
            .rfind(|release| numbers(release.name()) <= own)
            .unwrap_or(Release::ALL[0])
    }

    fn flag(&self, pass: &str) -> Option<String> {
        let spelled_out = format!("--{}", pass.to_lowercase().replace(' ', "-"));
        let short = spelled_out.strip_suffix("-soacs").unwrap_or(&spelled_out).to_owned();
        [spelled_out, short].into_iter().find(|flag| self.flags.contains(flag))
    }
}

/// The passes in the log of `futhark dev -v`.
pub(crate) fn logged_passes(log: &str) -> Vec<String> {
    let entries = log.lines().filter(|line| line.starts_with('['));
    entries.filter_map(|line| Some(line.split_once("] Running pass: ")?.1.trim().to_owned())).collect()
}

fn first_with_memory(passes: &[String]) -> Option<usize> {
    passes.iter().position(|pass| pass == FIRST_WITH_MEMORY)
}

impl Schedule {
    pub(crate) fn without_stages(passes: Vec<String>) -> Schedule {
        Schedule { stages: vec![Stage { flags: Vec::new(), adds: Vec::new() }], passes, left_out: Vec::new() }
    }

    /// A pipeline starts from SOACs, so for a later dump only the flags of single passes can be given.
    pub(crate) fn of_memory_passes(passes: Vec<String>, help: &Help) -> Schedule {
        let (all, mut schedule) = (passes.len(), Schedule::without_stages(passes));
        schedule.left_out =
            schedule.add_passes(first_with_memory(&schedule.passes).unwrap_or(all)..all, help);
        schedule
    }

    /// `pipeline` is the flag that runs all the passes.
    pub(crate) fn new(passes: Vec<String>, pipeline: &str, help: &Help) -> Schedule {
        let mut schedule = Schedule::without_stages(passes);
        let (all, mut start) = (schedule.passes.len(), 0);
        let without_memory = pipeline.strip_suffix("-mem");
        if let Some((end, flag)) = first_with_memory(&schedule.passes).zip(without_memory) {
            let skipped = schedule.add_passes(0..end, help);
            start = end;
            if !skipped.is_empty() {
                schedule.stages.push(Stage { flags: vec![flag.to_owned()], adds: skipped });
            }
        }
        let skipped = schedule.add_passes(start..all, help);
        // If every pass has a flag and those still do not show a fault, nothing is known of where it is.
        let adds = if skipped.is_empty() { (0..all).collect() } else { skipped };
        schedule.stages.push(Stage { flags: vec![pipeline.to_owned()], adds });
        schedule
    }

    /// Yields those that have no flag.
    fn add_passes(&mut self, passes: Range<usize>, help: &Help) -> Vec<usize> {
        let has_no_flag = |&pass: &usize| {
            let Some(flag) = help.flag(&self.passes[pass]) else { return true };
            let earlier = self.stages.last().map_or(&[][..], |stage| &stage.flags);
            self.stages.push(Stage { flags: [earlier, &[flag]].concat(), adds: vec![pass] });
            false
        };
        passes.filter(has_no_flag).collect()
    }

    /// What an acquittal does not cover.
    pub(crate) fn caveat(&self) -> Option<String> {
        let names: Vec<&str> = self.left_out.iter().map(|&pass| &*self.passes[pass]).collect();
        match names[..] {
            [] if self.last() == 0 => Some("the pipeline has no pass left for this program".to_owned()),
            [] => None,
            _ => Some(format!(
                "these passes have no flag, so they cannot be run on this dump: `{}`",
                names.join("`, `")
            )),
        }
    }

    pub(crate) fn last(&self) -> usize {
        self.stages.len() - 1
    }

    /// Whether the stage is the one before it and one flag more.
    pub(crate) fn is_one_pass(&self, stage: usize) -> bool {
        let own = &self.stages[stage];
        own.flags.split_last().is_some_and(|(_, rest)| rest == self.stages[stage - 1].flags)
            && own.adds.len() == 1
    }

    /// The latest stage up to this one whose program is still made of SOACs.
    pub(crate) fn last_with_soacs(&self, stage: usize) -> usize {
        let lowers =
            |pass: &str| pass.starts_with("extract ") || pass == "flatten" || pass == "first order transform";
        let has_lowered = |it: &Stage| it.adds.iter().any(|&pass| lowers(&self.passes[pass]));
        self.stages[..=stage].iter().position(has_lowered).map_or(stage, |first| first - 1)
    }
}
