//! A look at ORC's footers before the library's, for what it would not survive.

use std::io::Read;

use bytes::Bytes;
use orc_rust::compression::{Compression, Decompressor};
use orc_rust::reader::metadata::read_metadata;
use osmia_records::wire::{self, MAX_DEPTH, Value};
use osmia_types::Error;

use crate::columnar::{Cause, FileCursor};

// Field numbers, from ORC's specification.
const FOOTER_LENGTH: u8 = 1;
const COMPRESSION: u8 = 2;
const BLOCK_SIZE: u8 = 3;
const METADATA_LENGTH: u8 = 5;
const WRITER_VERSION: u8 = 6;
const TYPES: u8 = 4;
const WRITER: u8 = 9;
const SOFTWARE_VERSION: u8 = 12;
const SUBTYPES: u8 = 2;
const WRITER_ZONE: u8 = 3;

/// ORC's chunk headers can't count further.
const LARGEST_BLOCK: u64 = 1 << 23;

/// What the library doesn't tell of a file's writer.
pub(super) struct Writer {
    /// It counts the faults of the format's writers that this one is free of.
    pub version: u64,
    pub is_java: bool,
    /// The C++ writer hashed numbers wrongly until late in its first major version (ORC-1024).
    pub has_sound_blooms: bool,
}

/// The library allocates what the postscript says, and follows the footer's types round any cycle.
pub(super) fn check_tail(source: &FileCursor) -> Result<Writer, Cause> {
    let before = |end: u64, length: u64| end.checked_sub(length).ok_or("its footer is longer than the file");
    let last = before(source.size(), 1)?;
    let length = source.range(last, 1)?.first().map_or(0, |length| u64::from(*length));
    let footer_end = before(last, length)?;
    let postscript = source.range(footer_end, length)?;
    let number = |field: u8| number(&postscript, field);
    if wire::check(&postscript).is_err() || number(FOOTER_LENGTH) == 0 || number(BLOCK_SIZE) > LARGEST_BLOCK {
        return Err("it does not end in a footer".into());
    }
    let footer_start = before(footer_end, number(FOOTER_LENGTH))?;
    before(footer_start, number(METADATA_LENGTH))?;
    let compression = if number(COMPRESSION) == 0 { None } else { compression(&postscript)? };
    let footer = decompress(source.range(footer_start, number(FOOTER_LENGTH))?, compression)?;
    check_types(&footer)?;
    let software = values(&footer, SOFTWARE_VERSION).last();
    let is_recent = matches!(software, Some(Value::Bytes(version)) if !version.starts_with(b"1."));
    let writer = self::number(&footer, WRITER);
    Ok(Writer {
        version: number(WRITER_VERSION),
        is_java: writer == 0,
        has_sound_blooms: writer == 0 || writer == 1 && is_recent,
    })
}

/// The library makes a [`Compression`] only by opening a file, so it is given one of no columns with this postscript.
fn compression(postscript: &[u8]) -> Result<Option<Compression>, Cause> {
    const EMPTY_STRUCT: [u8; 4] = [(TYPES << 3) | 2, 2, 1 << 3, 12];
    let footer = plain_chunk(&EMPTY_STRUCT);
    let postscript = [postscript, &[FOOTER_LENGTH << 3, footer.len() as u8, METADATA_LENGTH << 3, 0]].concat();
    let length = vec![postscript.len() as u8];
    Ok(read_metadata(&mut Bytes::from([footer, postscript, length].concat()))?.compression())
}

/// Types are listed parents first, and each belongs to one parent.
fn check_types(footer: &[u8]) -> Result<(), Cause> {
    let types: Vec<_> = values(footer, TYPES).collect();
    let mut depths = vec![0_usize; types.len()];
    for (parent, ty) in types.into_iter().enumerate() {
        let depth = depths[parent] + 1;
        for child in subtypes(ty)? {
            match depths.get_mut(child as usize) {
                Some(own) if *own == 0 && child as usize > parent && depth <= MAX_DEPTH => *own = depth,
                _ => return Err("its schema is malformed or nested too deeply".into()),
            }
        }
    }
    Ok(())
}

fn subtypes(ty: Value) -> Result<Vec<u64>, Cause> {
    let Value::Bytes(ty) = ty else { return Ok(Vec::new()) };
    let mut children = Vec::new();
    for value in values(ty, SUBTYPES) {
        match value {
            Value::Varint(child) => children.push(child),
            Value::Bytes(mut packed) => {
                while !packed.is_empty() {
                    children.push(wire::varint(&mut packed)?);
                }
            }
            _ => {}
        }
    }
    Ok(children)
}

/// The library takes only the tz database's names for the writer's zone, but Java also writes ones such as `GMT+08:00`.
/// A fixed offset cancels out of a wall-clock time, so UTC can stand in: of a repeated field, the last counts.
pub(super) fn with_known_zone(stripe_footer: Bytes, compression: Option<Compression>) -> Result<Bytes, Cause> {
    let plain = decompress(stripe_footer.clone(), compression)?;
    let Some(Value::Bytes(zone)) = values(&plain, WRITER_ZONE).last() else { return Ok(stripe_footer) };
    let zone = str::from_utf8(zone)?;
    if zone.parse::<chrono_tz::Tz>().is_ok() {
        return Ok(stripe_footer);
    }
    if !zone.starts_with("GMT+") && !zone.starts_with("GMT-") {
        return Err(Error::from(format!("the file was written in the time zone '{zone}', which is unknown")).into());
    }
    let utc = [&[(WRITER_ZONE << 3) | 2, 3][..], &b"UTC"[..]].concat();
    let utc = if compression.is_some() { plain_chunk(&utc) } else { utc };
    Ok([&stripe_footer[..], &utc[..]].concat().into())
}

/// A few bytes, as a compressed stream holds those that it left as they were.
fn plain_chunk(bytes: &[u8]) -> Vec<u8> {
    [&[((bytes.len() as u8) << 1) | 1, 0, 0][..], bytes].concat()
}

pub(super) fn decompress(bytes: Bytes, compression: Option<Compression>) -> Result<Vec<u8>, Cause> {
    let mut plain = Vec::new();
    Decompressor::new(bytes, compression, Vec::new()).read_to_end(&mut plain)?;
    Ok(plain)
}

/// 0 if the field is absent.
pub(super) fn number(message: &[u8], field: u8) -> u64 {
    if let Some(Value::Varint(number)) = values(message, field).last() { number } else { 0 }
}

/// The values of one field, as far as the message is well formed.
pub(super) fn values(message: &[u8], field: u8) -> impl Iterator<Item = Value<'_>> {
    wire::fields(message, 0).flatten().filter(move |(number, _)| *number == u32::from(field)).map(|(_, value)| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_inside_itself_is_damage() {
        let list_of = |child: u8| [0x22, 5, 0x08, 10, 0x12, 1, child, 0x22, 2, 0x08, 3];
        assert!(check_types(&list_of(1)).is_ok());
        assert!(check_types(&list_of(0)).is_err_and(|cause| cause.to_string().contains("malformed")));
        assert!(check_types(&list_of(2)).is_err_and(|cause| cause.to_string().contains("malformed")));
    }

    #[test]
    fn a_fixed_offset_is_read_as_utc() {
        let footer = with_known_zone(Bytes::from_static(b"\x1a\x09GMT+08:00"), None).unwrap();
        assert_eq!(values(&footer, WRITER_ZONE).last(), Some(Value::Bytes(b"UTC")));
        assert!(
            with_known_zone(Bytes::from_static(b"\x1a\x04Mars"), None)
                .is_err_and(|cause| cause.to_string().contains("'Mars', which is unknown"))
        );
    }

    #[test]
    fn a_postscript_names_its_compression() {
        assert!(compression(&[0x08, 99, 0x10, 1, 0x28, 50]).unwrap().is_some());
    }
}
