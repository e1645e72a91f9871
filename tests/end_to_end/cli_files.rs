//! Dumps as people really have them: with a log, in a fence, in UTF-16, or under the wrong name.

use std::io::Write;

use crate::PROGRAM;
use crate::sandbox::{Sandbox, run};

const LOG: &str =
    "[  +  0.000] Reading and type-checking source program\nWarning at a.fut:1:2-3:\n  Unused name \"y\".\n";

type Wrap = fn(&str) -> Vec<u8>;

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(to_bytes).collect()
}

pub(crate) fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_wrapped_dump_runs_and_keeps_its_wrapping_when_it_is_formatted() {
    let sandbox = Sandbox::new();
    let formatted = run(&mut sandbox.command("fmt -"), PROGRAM).stdout;
    let wrappings: [(Wrap, &str); 5] = [
        (|dump| format!("{LOG}{dump}").into(), "skipped 3 lines"),
        (|dump| format!("It crashes:\n\n```futhark\n{dump}```\nWhy?\n").into(), "skipped 5 lines"),
        (|dump| utf16(dump, u16::to_le_bytes), ""),
        (|dump| utf16(dump, u16::to_be_bytes), ""),
        (
            |dump| utf16(&format!("futhark : Warning at a.fut:1:2-3:\n{dump}"), u16::to_le_bytes),
            "skipped 1 line of",
        ),
    ];
    for (wrap, note) in wrappings {
        sandbox.write("a.fut_soacs", wrap(PROGRAM));
        let outcome = run(&mut sandbox.command("run a.fut_soacs"), "1");
        assert_eq!(outcome.stdout, "43i32\n", "{outcome:?}");
        assert!(outcome.stderr.contains(note) && outcome.stderr.is_empty() == note.is_empty(), "{outcome:?}");
        assert_eq!(sandbox.run("fmt a.fut_soacs").status, 0);
        assert!(std::fs::read(sandbox.path("a.fut_soacs")).unwrap() == wrap(&formatted), "{note}");
    }
}

#[test]
fn what_cannot_be_read_gets_one_message_with_the_cause() {
    let sandbox = Sandbox::new();
    let quoted: String = PROGRAM.lines().map(|line| format!("> {line}\n")).collect();
    let with_memory = "fun f () : {mem} = {\n  let {a_1 : mem} = alloc(8i64)\n  let {b_2 : mem} = alloc(8i64)\n  in {b_2}\n}";
    for (content, status, cause) in [
        (gzip(PROGRAM), 2, "compressed with gzip"),
        (quoted.into(), 1, "as in a quoted message"),
        (with_memory.into(), 1, "this looks like a seq_mem dump, but it is read as soacs"),
    ] {
        sandbox.write("a.fut_soacs", content);
        let outcome = sandbox.run("check --format json a.fut_soacs");
        let said = outcome.stdout + &outcome.stderr;
        assert!(outcome.status == status && said.lines().count() == 1 && said.contains(cause), "{said}");
    }
    sandbox.write("b.fut_gpu_mem", "fun f (a_1 : [1i64]i8, b_2 : [1i64]i8, c_3 : [1i64]i8) : {} = { {} }");
    let said = sandbox.run("check --format json b.fut_gpu_mem").stdout;
    assert!(said.lines().count() == 1 && said.contains("looks like a soacs dump"), "{said}");
}
