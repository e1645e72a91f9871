//! Reads values of known types. Each one may be text or binary.

use ir::{InterfaceValue, PrimType, ValueType};

use super::literal::{self, Literal};
use super::packed::little_endian;
use super::{BINARY_VERSION, Packed, Value, binary_name, width};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(String);

/// What messages call the values.
#[derive(Clone, Copy)]
pub enum Role {
    Argument,
    Result,
}

/// One value for each of `expected`, and nothing after them. An integer that is out of range wraps.
pub fn read(input: &[u8], expected: &[InterfaceValue], role: Role) -> Result<Vec<Value>, ReadError> {
    read_with_warnings(input, expected, role, &mut |_| {})
}

/// As [`read`], with a warning for the first integer of each value that wraps.
pub fn read_with_warnings(
    input: &[u8],
    expected: &[InterfaceValue],
    role: Role,
    warn: &mut dyn FnMut(&str),
) -> Result<Vec<Value>, ReadError> {
    Ok(read_packed(input, expected, role, warn)?.iter().map(Packed::unpack).collect())
}

/// As [`read_with_warnings`], but the elements of binary values stay where they are.
pub fn read_packed<'a>(
    input: &'a [u8],
    expected: &[InterfaceValue],
    role: Role,
    warn: &mut dyn FnMut(&str),
) -> Result<Vec<Packed<'a>>, ReadError> {
    let role = match role {
        Role::Argument => "argument",
        Role::Result => "result",
    };
    let mut reader = Reader { rest: input, word: String::new(), first_wrapped: None };
    let values = expected.iter().map(|InterfaceValue { path, ty, .. }| {
        let explain = |reason: String| format!("cannot read the {role} `{path}` of type {ty}: {reason}");
        let value = reader.value(*ty).map_err(explain).map_err(ReadError)?;
        if let Some((word, bits)) = reader.first_wrapped.take() {
            let wrapped = Value { ty: ValueType { rank: 0, ..*ty }, shape: Vec::new(), elements: vec![bits] };
            warn(&format!("`{word:.80}` in the {role} `{path}` is out of range, and is read as {wrapped}"));
        }
        Ok(value)
    });
    let values: Vec<Packed<'a>> = values.collect::<Result<_, _>>()?;
    match reader.peek() {
        None => Ok(values),
        Some(_) if expected.is_empty() => {
            Err(ReadError(reader.unexpected(&format!("nothing, as the entry point has no {role}s"))))
        }
        Some(_) => Err(ReadError(reader.unexpected(&format!("nothing after the last {role}")))),
    }
}

/// Its errors are reasons, to which [`read`] adds the name of the value.
struct Reader<'a> {
    rest: &'a [u8],
    /// The latest number or name, without its underscores.
    word: String,
    /// The first integer of the present value that is out of range, with its bits.
    first_wrapped: Option<(String, u64)>,
}

impl<'a> Reader<'a> {
    fn value(&mut self, ty: ValueType) -> Result<Packed<'a>, String> {
        if self.accept(b'b') {
            self.binary(ty)
        } else if ty.rank == 0 || self.peek() == Some(b'[') {
            self.rows(ty)
        } else {
            self.empty(ty)
        }
    }

    /// Does not recurse, as a type may have any rank.
    fn rows(&mut self, ty: ValueType) -> Result<Packed<'a>, String> {
        let name = ty.element_name();
        let mut shape: Vec<Option<usize>> = vec![None; ty.rank];
        let mut elements = Packed::with_room(ty, Vec::new(), Vec::new());
        let mut open_lengths: Vec<usize> = Vec::new();
        loop {
            let mut is_row_empty = false;
            while open_lengths.len() < ty.rank && !is_row_empty {
                self.expect(b'[')?;
                open_lengths.push(0);
                is_row_empty = self.peek() == Some(b']');
            }
            if !is_row_empty {
                elements.push(self.scalar(ty.element, &name)?);
            }
            loop {
                let Some(length) = open_lengths.pop() else {
                    let shape = shape.into_iter().map(Option::unwrap_or_default).collect();
                    return Ok(Packed { shape, ..elements });
                };
                let length = length + usize::from(!std::mem::take(&mut is_row_empty));
                if self.accept(b',') && self.peek() != Some(b']') {
                    open_lengths.push(length);
                    break;
                }
                if !self.accept(b']') {
                    return Err(self.unexpected("`,` or `]`"));
                }
                if let Some(earlier) = shape[open_lengths.len()].replace(length).filter(|&it| it != length) {
                    return Err(format!("its rows have different lengths, {earlier} and {length}"));
                }
            }
        }
    }

    fn scalar(&mut self, ty: PrimType, name: &str) -> Result<u64, String> {
        if ty == PrimType::Unit {
            self.expect(b'(')?;
            return self.expect(b')').map(|()| 0);
        }
        let word = self.word("a scalar")?;
        let Literal { bits, wraps } = literal::parse(word, ty, name)
            .ok_or_else(|| format!("`{word:.80}` is not a value of type {name}"))?;
        if wraps && self.first_wrapped.is_none() {
            self.first_wrapped = Some((self.word.clone(), bits));
        }
        Ok(bits)
    }

    fn empty(&mut self, ty: ValueType) -> Result<Packed<'a>, String> {
        match self.word("`[` or `empty`")? {
            "empty" => self.expect(b'(')?,
            word => return Err(format!("expected `[` or `empty`, but found `{word:.80}`")),
        }
        let shape: Vec<usize> = (0..ty.rank).map(|_| self.dimension()).collect::<Result<_, _>>()?;
        let element = self.word("the type of the elements")?;
        if element != ty.element_name() {
            return Err(format!("its elements have type {element:.80}"));
        }
        self.expect(b')')?;
        if !shape.contains(&0) {
            return Err("`empty` needs a dimension of size 0".to_owned());
        }
        Ok(Packed::with_room(ty, shape, Vec::new()))
    }

    fn dimension(&mut self) -> Result<usize, String> {
        self.expect(b'[')?;
        let word = self.word("a size")?;
        let size =
            literal::parse(word, PrimType::I64, "i64").filter(|it| !it.wraps).and_then(|it| as_size(it.bits));
        let size = size.ok_or_else(|| format!("`{word:.80}` is not a size"))?;
        self.expect(b']').map(|()| size)
    }

    fn binary(&mut self, ty: ValueType) -> Result<Packed<'a>, String> {
        let version = self.bytes(1)?[0];
        if version != BINARY_VERSION {
            return Err(format!(
                "`b` starts a binary value, but its version is {version}, not {BINARY_VERSION}"
            ));
        }
        let (rank, name) = (usize::from(self.bytes(1)?[0]), self.bytes(4)?);
        if rank != ty.rank || name != binary_name(ty).as_bytes() {
            return Err(format!(
                "the binary value has rank {rank} and elements of type {}",
                name.trim_ascii_start().escape_ascii()
            ));
        }
        let sizes = self.bytes(8 * rank)?.chunks(8).map(little_endian).map(as_size);
        let shape: Vec<usize> = sizes.collect::<Option<_>>().ok_or("the binary value has a negative size")?;
        let count = shape.iter().copied().fold(1, usize::saturating_mul);
        Ok(Packed { ty, shape, bytes: self.bytes(count.saturating_mul(width(ty.element)))?.into() })
    }

    fn bytes(&mut self, count: usize) -> Result<&'a [u8], String> {
        Ok(self.rest.split_off(..count).ok_or("the binary value is cut short")?)
    }

    fn word(&mut self, wanted: &str) -> Result<&str, String> {
        self.peek();
        self.word.clear();
        loop {
            let may_have_sign = self.word.is_empty() || self.word.ends_with(['e', 'E', 'p', 'P']);
            match *self.rest {
                [b'-', b'-', ..] => break,
                [b'_', ..] if !self.word.is_empty() => {}
                [sign @ (b'+' | b'-'), ..] if may_have_sign => self.word.push(sign.into()),
                [byte, ..] if byte.is_ascii_alphanumeric() || byte == b'.' => self.word.push(byte.into()),
                _ => break,
            }
            self.rest = &self.rest[1..];
        }
        if self.word.is_empty() { Err(self.unexpected(wanted)) } else { Ok(&self.word) }
    }

    fn expect(&mut self, byte: u8) -> Result<(), String> {
        if self.accept(byte) { Ok(()) } else { Err(self.unexpected(&format!("`{}`", char::from(byte)))) }
    }

    fn accept(&mut self, byte: u8) -> bool {
        self.peek() == Some(byte) && self.rest.split_off_first().is_some()
    }

    /// Skips white space, comments and byte-order marks.
    fn peek(&mut self) -> Option<u8> {
        loop {
            self.rest = match self.rest {
                [b' ' | b'\t'..=b'\r', rest @ ..] | [0xef, 0xbb, 0xbf, rest @ ..] => rest,
                [b'-', b'-', rest @ ..] => &rest[rest.iter().take_while(|&&byte| byte != b'\n').count()..],
                _ => return self.rest.first().copied(),
            };
        }
    }

    fn unexpected(&mut self, wanted: &str) -> String {
        match self.peek() {
            None => format!("expected {wanted}, but the input has ended"),
            Some(byte) if byte.is_ascii_graphic() => {
                format!("expected {wanted}, but found `{}`", char::from(byte))
            }
            Some(byte) => format!("expected {wanted}, but found the byte {byte:#04x}"),
        }
    }
}

fn as_size(bits: u64) -> Option<usize> {
    usize::try_from(bits as i64).ok()
}
