//! Makes a program smaller while the same stage still goes wrong.

use futhark_ir_generate::Sample;
use hunt::{Specimen, Watcher};
use simplify::Pass;

use crate::compare::{Culprit, Problem, compare};

struct Quiet;

impl Watcher for Quiet {
    fn report(&self, _: &str) {}

    fn is_cancelled(&self) -> bool {
        false
    }
}

pub(crate) fn shrink(sample: &mut Sample, passes: &[Pass], problem: &mut Problem) {
    let as_sample = |specimen: &Specimen| Sample {
        program: specimen.program().clone(),
        entry: sample.entry.clone(),
        inputs: specimen.arguments().into_iter().collect(),
    };
    let same_problem = |specimen: &Specimen| {
        compare(&as_sample(specimen), passes).err().filter(|found| found.culprit == problem.culprit)
    };
    let with_input = |input: &Vec<_>| {
        Specimen::new(sample.program.clone(), ir::Rep::Soacs).with_input(&sample.entry, input)
    };
    let start = sample.inputs.iter().map(with_input).find(|specimen| same_problem(specimen).is_some());
    let Some(start) = start.filter(|_| problem.culprit != Culprit::Generator) else { return };
    let smallest =
        hunt::reduce(start, &Quiet, &|specimen, _| Ok(same_problem(specimen).is_some()), &mut |_| Ok(()))
            .unwrap();
    (*sample, *problem) = (as_sample(&smallest), same_problem(&smallest).unwrap());
}
