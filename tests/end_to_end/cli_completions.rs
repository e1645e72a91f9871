//! `futhark-ir completions`

use crate::sandbox::Sandbox;

#[test]
fn each_shell_gets_a_script_that_knows_the_options() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let outcome = Sandbox::new().run(&format!("completions {shell}"));
        assert!(outcome.status == 0 && outcome.stdout.contains("list-passes"), "{shell}: {outcome:?}");
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_subcommands_options_and_values() {
    let sandbox = Sandbox::new();
    sandbox.write("script", sandbox.run("completions bash").stdout);
    let driver = r#"source ./script
        COMP_WORDS=(futhark-ir "$@") COMP_CWORD=$#
        function=$(complete -p futhark-ir | sed "s|.*-F ||; s| .*||")
        "$function" futhark-ir "${COMP_WORDS[$#]}" "${COMP_WORDS[$#-1]}"
        echo "${COMPREPLY[*]}""#;
    sandbox.write("some file", "");
    for (typed, offered) in [
        ("ch", "check"),
        ("build --thr", "--threads"),
        ("opt --rep gp", "gpu gpu_mem"),
        ("build -o so", "some file"),
        ("run -e so", "so"),
    ] {
        let mut bash = std::process::Command::new("bash");
        bash.args(["-c", driver, "bash"]).args(typed.split(' ')).current_dir(sandbox.path(""));
        let outcome = crate::sandbox::run(&mut bash, "");
        assert_eq!(outcome.stdout.trim_end(), offered, "{outcome:?}");
    }
}
