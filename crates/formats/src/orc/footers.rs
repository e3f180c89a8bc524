//! ORC's footers. The library sees only a copy, without what it would not survive.

use std::io::Read;
use std::panic::catch_unwind;

use bytes::Bytes;
use orc_rust::compression::{Compression, Decompressor};
use orc_rust::reader::metadata::{FileMetadata, read_metadata};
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
const KIND: u8 = 1;
const STRUCT: u8 = 12;
const SUBTYPES: u8 = 2;
const FILE_VERSION: u8 = 4;
const ENCRYPTION: u8 = 10;
const CALENDAR: u8 = 11;
const STREAMS: u8 = 1;
const STREAM_KIND: u8 = 1;
const STREAM_COLUMN: u8 = 2;
const STREAM_LENGTH: u8 = 3;
const JULIAN_GREGORIAN: u64 = 1;
/// Of a footer: the stripes, the types, the count of rows and the stride of the indexes.
const USED_FIELDS: [u32; 4] = [3, 4, 6, 8];

/// ORC's chunk headers can't count further.
const LARGEST_BLOCK: u64 = 1 << 23;

/// What the library doesn't tell of a file's writer.
pub(super) struct Writer {
    /// It counts the faults of the format's writers that this one is free of.
    pub version: u64,
    pub is_java: bool,
    pub is_julian: bool,
    pub compression: Option<Compression>,
    /// The C++ writer hashed numbers wrongly until late in its first major version (ORC-1024).
    pub has_sound_blooms: bool,
}

/// The library allocates what the postscript says, and follows the footer's types round any cycle.
pub(super) fn read_tail(source: &FileCursor) -> Result<(FileMetadata, Writer), Cause> {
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
    let metadata_start = before(footer_start, number(METADATA_LENGTH))?;
    let refuse = |what: &str| Err(Error::from(format!("the ORC file {what}, which is not supported")).into());
    if !matches!(values(&postscript, FILE_VERSION).next(), None | Some(Value::Varint(0) | Value::Bytes([] | [0, ..]))) {
        return refuse("is of a version after 0.12");
    }
    if number(COMPRESSION) > 5 {
        return refuse("has a compression other than zlib, snappy, LZO, LZ4 and zstd");
    }
    let compression = if number(COMPRESSION) == 0 { None } else { compression(&postscript)? };
    let footer = decompress(source.range(footer_start, number(FOOTER_LENGTH))?, compression)?;
    check_types(&footer)?;
    if matches!(values(&footer, TYPES).next(), Some(Value::Bytes(root)) if self::number(root, KIND) != u64::from(STRUCT))
    {
        return refuse("has a lone value for each row, and no columns");
    }
    let software = values(&footer, SOFTWARE_VERSION).last();
    let is_recent = matches!(software, Some(Value::Bytes(version)) if !version.starts_with(b"1."));
    let writer = self::number(&footer, WRITER);
    if values(&footer, ENCRYPTION).next().is_some() {
        return refuse("has encrypted columns");
    }
    // Statistics that can't be read, as when a bound is not UTF-8, are no damage.
    let statistics = source.range(metadata_start, number(METADATA_LENGTH))?;
    let statistics = catch_unwind(|| decompress(statistics, compression).ok()).ok().flatten().unwrap_or_default();
    let footer_used = used_fields(&footer)?;
    let metadata = read_plain(&statistics, &footer_used).or_else(|_| read_plain(&[], &footer_used))?;
    let writer = Writer {
        version: number(WRITER_VERSION),
        is_java: writer == 0,
        // Java's writer counted so before it began to say how.
        is_julian: match self::number(&footer, CALENDAR) {
            0 => writer == 0,
            calendar => calendar == JULIAN_GREGORIAN,
        },
        compression,
        has_sound_blooms: writer == 0 || writer == 1 && is_recent,
    };
    Ok((metadata, writer))
}

fn used_fields(mut footer: &[u8]) -> Result<Vec<u8>, Cause> {
    let mut used = Vec::new();
    while !footer.is_empty() {
        let field = footer;
        let (number, wire_type) = wire::tag(&mut footer)?;
        wire::value(&mut footer, number, wire_type, 0)?;
        used.extend(if USED_FIELDS.contains(&number) { &field[..field.len() - footer.len()] } else { &[] });
    }
    Ok(used)
}

/// Has the library read the end of a file that is not compressed.
fn read_plain(statistics: &[u8], footer: &[u8]) -> Result<FileMetadata, Cause> {
    let mut postscript = Vec::new();
    for (field, part) in [(FOOTER_LENGTH, footer), (METADATA_LENGTH, statistics)] {
        postscript.push(field << 3);
        wire::write_varint(part.len() as u64, &mut postscript);
    }
    Ok(read_metadata(&mut Bytes::from([statistics, footer, &postscript, &[postscript.len() as u8]].concat()))?)
}

/// The library makes a [`Compression`] only by opening a file, so it is given one of no columns with this postscript.
fn compression(postscript: &[u8]) -> Result<Option<Compression>, Cause> {
    const EMPTY_STRUCT: [u8; 4] = [(TYPES << 3) | 2, 2, KIND << 3, STRUCT];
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

/// A few bytes, as a compressed stream holds those that it left as they were.
fn plain_chunk(bytes: &[u8]) -> Vec<u8> {
    [&[((bytes.len() as u8) << 1) | 1, 0, 0][..], bytes].concat()
}

pub(super) fn decompress(bytes: Bytes, compression: Option<Compression>) -> Result<Vec<u8>, Cause> {
    let mut plain = Vec::new();
    Decompressor::new(bytes, compression, Vec::new()).read_to_end(&mut plain)?;
    Ok(plain)
}

/// The streams that a stripe's footer lists: each one's column and kind, and then where it starts and its length.
pub(super) fn streams(footer: &[u8], mut start: u64) -> impl Iterator<Item = ((usize, u64), (u64, u64))> {
    messages(footer, STREAMS).map(move |stream| {
        let place = (start, number(stream, STREAM_LENGTH));
        start = start.saturating_add(place.1);
        ((number(stream, STREAM_COLUMN) as usize, number(stream, STREAM_KIND)), place)
    })
}

pub(super) fn messages(message: &[u8], field: u8) -> impl Iterator<Item = &[u8]> {
    values(message, field).filter_map(|value| if let Value::Bytes(bytes) = value { Some(bytes) } else { None })
}

/// 0 if the field is absent.
pub(super) fn number(message: &[u8], field: u8) -> u64 {
    if let Some(Value::Varint(number)) = values(message, field).last() { number } else { 0 }
}

/// The values of one field, as far as the message is well formed.
fn values(message: &[u8], field: u8) -> impl Iterator<Item = Value<'_>> {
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
    fn a_postscript_names_its_compression() {
        assert!(compression(&[0x08, 99, 0x10, 1, 0x28, 50]).unwrap().is_some());
    }
}
