//! Writes generated programs to a folder, each with a test block that has its inputs.
//!
//! `FUTHARK_IR_SEEDS=FIRST..END` chooses the programs.

use futhark_ir_generate::{sample, seeds, show_values};

fn main() -> std::io::Result<()> {
    let folder = std::path::PathBuf::from(std::env::args_os().nth(1).expect("name a folder"));
    std::fs::create_dir_all(&folder)?;
    for seed in seeds(0..100) {
        let sample = sample(seed);
        let cases: String =
            sample.inputs.iter().map(|it| format!("-- input {{ {} }}\n", show_values(it))).collect();
        let text = format!("-- ==\n{cases}\n{}\n", ir::print::program(&sample.program).text);
        std::fs::write(folder.join(format!("{seed}.fut_soacs")), text)?;
    }
    Ok(())
}
