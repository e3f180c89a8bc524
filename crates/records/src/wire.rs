//! Protobuf's wire format without a schema: the plain reading that detection, checks and slow paths share.

/// Levels of nested messages and groups, as in protobuf's own libraries.
pub const MAX_DEPTH: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum WireError {
    #[error("a field runs past the end of its message")]
    Overrun,
    #[error("a varint is longer than 10 bytes")]
    LongVarint,
    #[error("a field's number is 0 or too large")]
    FieldNumber,
    #[error("a field has the impossible wire type {0}")]
    WireType(u8),
    #[error("a group's end does not match its start")]
    GroupEnd,
    #[error("messages are nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Varint(u64),
    Fixed64(u64),
    Bytes(&'a [u8]),
    /// The fields between a group's start and its end.
    Group(&'a [u8]),
    Fixed32(u32),
}

impl Value<'_> {
    pub fn wire_type(&self) -> u8 {
        match self {
            Self::Varint(_) => 0,
            Self::Fixed64(_) => 1,
            Self::Bytes(_) => 2,
            Self::Group(_) => 3,
            Self::Fixed32(_) => 5,
        }
    }
}

/// Takes a varint off the front of `bytes`.
#[inline]
pub fn varint(bytes: &mut &[u8]) -> Result<u64, WireError> {
    let mut value = 0;
    for (index, byte) in bytes.iter().take(10).enumerate() {
        value |= u64::from(byte & 0x7F) << (7 * index);
        if *byte < 0x80 {
            *bytes = &bytes[index + 1..];
            return Ok(value);
        }
    }
    Err(if bytes.len() < 10 { WireError::Overrun } else { WireError::LongVarint })
}

#[inline]
pub fn write_varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

fn fixed<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], WireError> {
    let (value, rest) = bytes.split_first_chunk().ok_or(WireError::Overrun)?;
    *bytes = rest;
    Ok(*value)
}

/// Takes a field's number and wire type off the front of `bytes`.
#[inline]
pub fn tag(bytes: &mut &[u8]) -> Result<(u32, u8), WireError> {
    match u32::try_from(varint(bytes)?) {
        Ok(tag) if tag >= 8 => Ok((tag >> 3, (tag & 7) as u8)),
        _ => Err(WireError::FieldNumber),
    }
}

/// Takes the value that follows a tag. `depth` is that of the message that holds it, from 0.
#[inline]
pub fn value<'a>(bytes: &mut &'a [u8], number: u32, wire_type: u8, depth: usize) -> Result<Value<'a>, WireError> {
    Ok(match wire_type {
        0 => Value::Varint(varint(bytes)?),
        1 => Value::Fixed64(u64::from_le_bytes(fixed(bytes)?)),
        2 => {
            let length = usize::try_from(varint(bytes)?).unwrap_or(usize::MAX);
            Value::Bytes(bytes.split_off(..length).ok_or(WireError::Overrun)?)
        }
        3 => Value::Group(group(bytes, number, depth + 1)?),
        4 => return Err(WireError::GroupEnd),
        5 => Value::Fixed32(u32::from_le_bytes(fixed(bytes)?)),
        _ => return Err(WireError::WireType(wire_type)),
    })
}

#[inline(never)]
fn group<'a>(bytes: &mut &'a [u8], number: u32, depth: usize) -> Result<&'a [u8], WireError> {
    if depth > MAX_DEPTH {
        return Err(WireError::TooDeep);
    }
    let body = *bytes;
    loop {
        let length = body.len() - bytes.len();
        match tag(bytes)? {
            (closed, 4) if closed == number => return Ok(&body[..length]),
            (inner, wire_type) => value(bytes, inner, wire_type, depth)?,
        };
    }
}

/// A message's fields, by number. It ends after the first error.
pub fn fields(mut bytes: &[u8], depth: usize) -> impl Iterator<Item = Result<(u32, Value<'_>), WireError>> {
    std::iter::from_fn(move || {
        if bytes.is_empty() {
            return None;
        }
        let field = tag(&mut bytes).and_then(|(number, kind)| Ok((number, value(&mut bytes, number, kind, depth)?)));
        if field.is_err() {
            bytes = &[];
        }
        Some(field)
    })
}

/// Walks a message's top-level fields to its exact end.
pub fn check(bytes: &[u8]) -> Result<(), WireError> {
    fields(bytes, 0).try_for_each(|field| field.map(drop))
}
