//! Turns what only test blocks may say, strings and random values, into the formats that an entry point reads.

use eval::Value;
use ir::{InterfaceValue, PrimType};
use itertools::Itertools;
use regex_lite::Regex;

/// More would not fit the interpreter's memory.
const MAX_RANDOM_ELEMENTS: usize = 1 << 28;

/// The length of the string at the start of `text`, with its quotes.
pub(super) fn string_len(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    let length = text.strip_prefix('"')?.find(|c: char| {
        let closes = c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    });
    length.map(|length| length + 2)
}

/// A string stands for the array of its bytes in UTF-8.
pub(super) fn without_strings(mut text: &str) -> Result<String, String> {
    let mut plain = String::new();
    while let Some(start) = text.find('"') {
        let end = start + string_len(&text[start..]).ok_or("a string is not closed")?;
        let string = ir::print::unescape(&text[start + 1..end - 1])
            .ok_or_else(|| format!("the string {:.80} has an unknown escape", &text[start..end]))?;
        plain +=
            &format!("{} [{}] ", &text[..start], string.bytes().map(|byte| format!("{byte}u8")).join(", "));
        text = &text[end..];
    }
    Ok(plain + text)
}

/// Makes each large size or integer constant among the words of [`random`] small. Equal ones stay equal.
pub(super) fn scaled_down(words: &str) -> String {
    const LARGEST: u64 = 20;
    let number = Regex::new(r"(^|[\s\[])(\d+)(\.?)").expect("the regex is valid");
    let scale = |found: &regex_lite::Captures<'_>| match found[2].parse::<u64>() {
        Ok(size) if size > LARGEST && found[3].is_empty() => format!("{}{}", &found[1], LARGEST - size % 11),
        _ => found[0].to_owned(),
    };
    number.replace_all(words, scale).into_owned()
}

/// `words` has a type such as `[10][3]f32`, or a constant, for each parameter.
pub(super) fn random(words: &str, params: &[InterfaceValue]) -> Result<Vec<u8>, String> {
    let mut input = Vec::new();
    let mut params = params.iter();
    // A bracket after a letter or digit starts the next type.
    let word = Regex::new(r"(\[[^\]]*\])*[^\s\[]+|\S+").expect("the regex is valid");
    for word in word.find_iter(words).map(|found| found.as_str()) {
        let param = params.next().ok_or_else(|| format!("the entry point has no parameter for `{word}`"))?;
        if word.starts_with(['[', 'i', 'u', 'f', 'b']) && !word.contains('.') && word != "false" {
            input.extend(random_value(word, param)?.to_binary().map_err(|error| error.to_string())?);
        } else {
            input.extend(format!("{word} ").bytes());
        }
    }
    Ok(input)
}

/// As with `futhark dataset`, integers take any value, floats lie between 0 and 1, and equal types get equal values.
fn random_value(sized_type: &str, param: &InterfaceValue) -> Result<Value, String> {
    let sizes = sized_type.split(['[', ']']).filter_map(|size| size.parse::<usize>().ok());
    let mut value = Value { ty: param.ty, shape: sizes.collect(), elements: Vec::new() };
    if value.shape.len() != param.ty.rank || value.sized_type() != sized_type {
        return Err(format!(
            "`{sized_type}` does not fit the parameter `{}` of type {}",
            param.path, param.ty
        ));
    }
    let count = value.shape.iter().copied().fold(1, usize::saturating_mul);
    if count > MAX_RANDOM_ELEMENTS {
        return Err(format!("`{sized_type}` is too large for the interpreter"));
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let element = |_| match param.ty.element {
        PrimType::Bool => u64::from(rng.bool()),
        float if float.is_float() => float.round(rng.f64()),
        int => int.wrap(rng.u64(..)),
    };
    value.elements = (0..count).map(element).collect();
    Ok(value)
}
