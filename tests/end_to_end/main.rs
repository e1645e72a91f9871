//! Drives the real binary, as a user's terminal and editor do. One test binary keeps linking quick.

mod cli;
#[cfg(unix)]
mod cli_build;
mod cli_completions;
mod cli_files;
mod cli_inquiry;
mod cli_run;
mod cli_streams;
mod cli_test_blocks;
mod client;
mod dap;
mod dap_client;
mod derivatives;
mod diff;
mod graph;
#[cfg(unix)]
mod hunts;
mod lsp_actions;
mod lsp_broken_files;
#[cfg(unix)]
mod lsp_build;
mod lsp_features;
mod lsp_manners;
// These need OpenMP, and know the assembly that a compiler for Linux writes.
#[cfg(target_os = "linux")]
mod lsp_native;
mod lsp_optimiser;
mod lsp_provenance;
mod lsp_representation;
mod lsp_run;
mod lsp_session;
mod lsp_structure;
mod lsp_tests;
mod lsp_writing;
mod profile;
mod releases;
mod sandbox;
#[cfg(unix)]
mod stalled_compiler;

/// Adds 42 to its argument.
const PROGRAM: &str = r#"entry("main", {x: i32}, i32)
  entry_main (x_1 : i32) : {i32} = {
  let {k_2 : i32} = mul32(6i32, 7i32)
  let {y_3 : i32} = add32(x_1, k_2)
  in {y_3}
}
"#;

/// [`PROGRAM`] with an unbound name on line 4, at character 32.
fn faulty_program() -> String {
    PROGRAM.replace("x_1, k_2)", "x_1, k_9)")
}
