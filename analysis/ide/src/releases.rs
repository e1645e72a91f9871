//! Which releases of the compiler a file is for, and its conversion for another.

use db::Db;
use driver::ConversionError;
use ir::{Release, Releases};
use simplify::Pass;

use crate::{File, Host, Snapshot, TextEdit, format};

impl Host {
    /// With a release, the file is judged as that compiler would judge it. Without, its own forms give the release.
    pub fn declare_release(&mut self, file: File, release: Option<Release>) {
        self.db.declare_release(file, release);
    }
}

impl Snapshot {
    /// Those that have every form of the file.
    pub fn releases(&self, file: File) -> Releases {
        db::lowered(&self.db, file).program.dialect.releases()
    }

    /// The declared one, or else the one that the file is most likely for.
    pub fn release(&self, file: File) -> Release {
        db::dialect(&self.db, file).release()
    }

    /// As [`Snapshot::optimised_text`], in the forms of `release`.
    pub fn converted_text(
        &self,
        file: File,
        passes: &[Pass],
        release: Release,
    ) -> Result<String, ConversionError> {
        let program = driver::optimised_program(&self.db, file, passes)?;
        Ok(self.print(file, &driver::converted(&self.db, file, program, release)?, passes))
    }

    /// Converts the file for its [release](Snapshot::release), in the compiler's layout. `None` if nothing changes.
    pub fn convert(&self, file: File) -> Result<Option<TextEdit>, ConversionError> {
        convert(&self.db, file)
    }
}

pub(crate) fn convert(db: &dyn Db, file: File) -> Result<Option<TextEdit>, ConversionError> {
    let program = driver::optimised_program(db, file, &[])?;
    let converted = driver::converted(db, file, program, db::dialect(db, file).release())?;
    Ok(format::replacement(file.text(db), &format::rewritten(db, file, &converted)))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};
    use ir::Rep;
    use itertools::Itertools;

    use super::*;
    use crate::{Severity, TextRange, TextSize, fixture, text_edit};

    const LATEST: &str = r#"name_source {9}

-- Copies.
entry("main", {xs: []i32}, []i32) entry_main (n_1 : i64, xs_2 : [n_1]i32) : {[n_1]i32} = {
  let {ys_3 : [n_1]i32} = map(n_1, {xs_2}, \ {x_4 : i32} : {i32} -> {x_4}, \ {y_5 : i32} : {i32} -> {y_5})
  in {ys_3}
}"#;

    fn open(text: &str, release: Option<Release>) -> (Snapshot, File) {
        let mut host = Host::default();
        let file = host.open(text.to_owned(), Some(Rep::Soacs));
        host.declare_release(file, release);
        (host.snapshot(), file)
    }

    fn faults(text: &str, release: Option<Release>) -> String {
        let (snapshot, file) = open(text, release);
        let shown = snapshot.diagnostics(file).iter().filter(|it| !it.is_unused());
        shown.map(|it| format!("{:?} {}: {}\n", it.severity, &text[it.range], it.message)).join("")
    }

    /// Also checks that the first fix leaves no fault.
    fn check(text: &str, release: Option<Release>, expected: Expect) -> String {
        expected.assert_eq(&faults(text, release));
        let (snapshot, file) = open(text, release);
        let fixed =
            text_edit::apply(text, &snapshot.fixes(file, TextRange::up_to(TextSize::of(text)))[0].edits);
        assert_eq!(faults(&fixed, release), "", "{fixed}");
        assert!(fixed.contains("-- Copies."));
        fixed
    }

    #[test]
    fn the_forms_give_a_range() {
        let range = |text: &str| {
            let (snapshot, file) = fixture::file(text);
            snapshot.releases(file).to_string()
        };
        assert_eq!(range(LATEST), "0.26.1 and later");
        assert_eq!(range(&LATEST.replace("[]i32) entry", "{[]i32}) entry")), "0.25.37");
        assert_eq!(range("let {x_1 : i32} = 1i32"), "all releases");
        assert_eq!(range("let {x_1 : [1i64]i8} = coerce([1i64], y_2)"), "0.25.30 and earlier");
    }

    #[test]
    fn a_mix_of_forms_gets_a_warning_and_a_fix() {
        check(
            &LATEST.replace(r", \ {y_5 : i32} : {i32} -> {y_5}", ""),
            None,
            expect![[r#"
            Warning map: no compiler reads this mix of forms: a `map`, `redomap`, `scanomap` or `screma` without a last lambda is for 0.25.36 and earlier, but an entry header with one result and no braces is for 0.26.1 and later
        "#]],
        );
    }

    #[test]
    fn a_declared_release_rejects_what_it_cannot_read() {
        let fixed = check(
            LATEST,
            Some(Release::V0_25_32),
            expect![[r#"
            Error name_source: Futhark 0.25.32 cannot read `name_source`, which is for 0.25.33 and later
            Error "main": Futhark 0.25.32 cannot read an entry header with one result and no braces, which is for 0.26.1 and later
            Error map: Futhark 0.25.32 cannot read a `map`, `redomap`, `scanomap` or `screma` with a last lambda, which is for 0.25.37 and later
            Hint name_source: a compiler before 0.25.33 numbers its fresh names from 0, so its passes crash on tags this small, or miscompile them
        "#]],
        );
        assert!(fixed.contains("xs_1000002"), "{fixed}");
        assert_eq!(faults(LATEST, Some(Release::V0_26_1)), "");
    }

    #[test]
    fn a_declared_release_has_its_own_rules() {
        let text = "fun f (c_5001 : bool) : {i32} = { let {x_5002 : i32} = #{c_5001} 1i32 in {x_5002} }";
        assert_eq!(faults(text, None), "");
        let (snapshot, file) = open(text, Some(Release::V0_26_4));
        assert_eq!(snapshot.diagnostics(file)[0].severity, Severity::Error);
        let (snapshot, file) = open(text, None);
        let error = snapshot.converted_text(file, &[], Release::V0_26_4).unwrap_err();
        assert!(error.to_string().contains("a certificate must be a `unit`"), "{error}");
    }

    #[test]
    fn small_tags_get_a_hint_only_for_an_old_compiler() {
        let text = "-- Copies.\nentry(\"main\", {x: i32}, {i32}) entry_main (x_1 : i32) : {i32} = { {x_1} }";
        assert!(check(text, None, expect![[r#"
            Hint entry: a compiler before 0.25.33 numbers its fresh names from 0, so its passes crash on tags this small, or miscompile them
        "#]]).contains("{x_1000001}"));
        assert_eq!(faults(text, Some(Release::V0_25_33)), "");
    }

    #[test]
    fn a_form_without_a_counterpart_is_named() {
        let (snapshot, file) =
            fixture::file("\nfun f () : {i64} = { let {x_1 : i64} = user_param(k, 1i64) in {x_1} }");
        let error = snapshot.converted_text(file, &[], Release::V0_25_32).unwrap_err();
        assert_eq!(
            error.to_string(),
            "Futhark 0.25.32 has no counterpart of `user_param`, which is on line 2"
        );
    }

    #[test]
    fn odd_programs_are_converted_or_refused() {
        let convert = |text: &str, release: Release| {
            let (snapshot, file) = fixture::file(text);
            snapshot.converted_text(file, &[], release).map_err(|error| error.to_string())
        };
        let no_results = "entry(\"main\", {}, {}) main () : {} = { {} }";
        assert!(convert(no_results, Release::LATEST).unwrap_err().contains("no counterpart"));
        let extreme = "fun f (a_1 : i8, b_1000001 : i8, c_9223372036854775807 : i8) : {i8} = { {a_1} }";
        let raised = convert(extreme, Release::V0_25_32).unwrap();
        assert!(raised.contains("{a_1000002}") && raised.contains("c_9223372036854775807"), "{raised}");
    }

    #[test]
    fn completion_offers_the_forms_of_the_release() {
        let offers = |header: &str, results: &str, more: &str, release: Option<Release>| {
            let start =
                format!("{header} entry(\"main\", {{}}, {results}) main () : {{i32}} = {{ {more}\n  ");
            let (snapshot, file) =
                open(&format!("{start}\n  let {{x_9 : i32}} = 1i32 in {{x_9}} }}"), release);
            let items = snapshot.completions(file, TextSize::of(&start)).unwrap().items;
            let map = items.iter().find(|it| it.label == "map").unwrap();
            (
                items.iter().any(|it| it.label == "scatter"),
                map.snippet.as_ref().unwrap().matches(" ->").count(),
            )
        };
        let map = "let {a_1 : [1i64]i8} = map(1i64, {}, \\ {} : {i8} -> {0i8})";
        let vjp = "let {} = vjp({}, {}, nilFn)";
        assert_eq!(offers("", "{i32}", map, None), (true, 1));
        assert_eq!(offers("name_source {10}", "{i32}", map, None), (false, 1));
        assert_eq!(offers("name_source {10}", "i32", vjp, None), (false, 2));
        assert_eq!(offers("", "{i32}", "", Some(Release::LATEST)), (false, 2));
    }
}
