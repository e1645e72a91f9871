//! Reads the cases in a program's comments, in the form that `futhark test` uses.

pub(crate) struct Case {
    pub(crate) entry: String,
    pub(crate) input: String,
    /// The values, or a part of the error message.
    pub(crate) expected: Result<String, String>,
}

pub(crate) fn cases(source: &str) -> Vec<Case> {
    let mut cases = Vec::new();
    for block in source.split("-- ==\n").skip(1) {
        let lines: Vec<&str> = block.lines().map_while(|line| line.strip_prefix("--")).collect();
        let block = lines.join("\n");
        let mut parts = block.split("input {");
        let entry = parts.next().unwrap().trim().strip_prefix("entry: ").unwrap_or("main");
        for part in parts {
            let (input, rest) = part.split_once('}').unwrap();
            let expected = match rest.trim().strip_prefix("error:") {
                Some(message) => Err(message.trim().to_owned()),
                None => {
                    Ok(rest.trim().strip_prefix("output {").unwrap().strip_suffix('}').unwrap().to_owned())
                }
            };
            cases.push(Case { entry: entry.to_owned(), input: input.to_owned(), expected });
        }
    }
    cases
}
