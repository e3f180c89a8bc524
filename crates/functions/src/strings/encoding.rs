//! Between text and bytes: character codes, hexadecimal, base 64 and character sets.

use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewArray, Decimal128Array, Int32Array, Int64Array};
use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, STANDARD};
use osmia_types::HiveType;

use super::rows::{BINARY, INT, STRING, as_bytes, bind, pairs, texts, write_texts};
use crate::function::Entries;
use crate::function::Function::Scalar;
use crate::kernel::{Arguments, Last, exactly, kernel};
use crate::unsigned::is_whole_decimal;
use crate::{Context, Result, Typed};

pub(super) const FUNCTIONS: Entries = &[
    ("ascii", Scalar(|args, cx| bind("ascii", ascii, &[STRING], INT, args, cx))),
    ("chr", Scalar(|args, cx| bind("chr", chr, &[HiveType::BigInt], STRING, args, cx))),
    ("hex", Scalar(hex)),
    ("unhex", Scalar(|args, cx| bind("unhex", unhex, &[STRING], BINARY, args, cx))),
    ("base64", Scalar(|args, cx| bind("base64", to_base64, &[BINARY], STRING, args, cx))),
    ("unbase64", Scalar(|args, cx| bind("unbase64", from_base64, &[STRING], BINARY, args, cx))),
    ("encode", Scalar(|args, cx| bind("encode", encode, &[STRING; 2], BINARY, args, cx))),
    ("decode", Scalar(|args, cx| bind("decode", decode, &[BINARY, STRING], STRING, args, cx))),
];

/// The first byte as Java has it, so negative beyond ASCII.
fn ascii(args: &Arguments) -> Result<ArrayRef> {
    let first_byte = |text: &str| text.bytes().next().map_or(0, |byte| i32::from(byte as i8));
    Ok(Arc::new(args.text_at(0)?.iter().map(|text| text.map(first_byte)).collect::<Int32Array>()))
}

/// Hive narrows the code to 16 bits, gives nothing if it is negative, and otherwise keeps 8.
fn chr(args: &Arguments) -> Result<ArrayRef> {
    write_texts(&args.get::<Int64Array>(0)?, |code, out| {
        if code >= 0 && code as i16 >= 0 {
            out.push(char::from(code as u8));
        }
        Ok(())
    })
}

fn hex(args: Vec<Typed>, cx: &Context) -> Result<Typed> {
    let [value] = exactly(args)?;
    if value.ty.is_integer() {
        return bind("hex:number", hex_numbers, &[HiveType::BigInt], STRING, vec![value], cx);
    }
    // Such as a uint64, or what is computed from one. Hive would give the codes of its digits.
    if is_whole_decimal(&value.ty) {
        return Ok(kernel("hex:unsigned", hex_unsigned, vec![value], STRING, cx));
    }
    Ok(kernel("hex", hex_bytes, vec![as_bytes(value, cx)?], STRING, cx))
}

fn hex_numbers(args: &Arguments) -> Result<ArrayRef> {
    texts(args.get::<Int64Array>(0)?.iter().map(|number| number.map(|number| format!("{number:X}"))))
}

/// A negative number is written as a BIGINT would be, and is NULL if none holds it.
fn hex_unsigned(args: &Arguments) -> Result<ArrayRef> {
    let digits = |number: i128| match number < 0 {
        true => i64::try_from(number).ok().map(|number| format!("{number:X}")),
        false => Some(format!("{number:X}")),
    };
    texts(args.get::<Decimal128Array>(0)?.iter().map(|number| number.and_then(digits)))
}

fn hex_bytes(args: &Arguments) -> Result<ArrayRef> {
    write_texts(&args.get::<BinaryViewArray>(0)?, |bytes, out| {
        let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
        out.extend(nibbles.map(|nibble| char::from(b"0123456789ABCDEF"[usize::from(nibble)])));
        Ok(())
    })
}

fn unhex(args: &Arguments) -> Result<ArrayRef> {
    let byte =
        |digits: &[u8]| digits.iter().try_fold(0_u8, |high, c| Some(high * 16 + char::from(*c).to_digit(16)? as u8));
    // With an odd number of digits, the first stands alone.
    let bytes = |text: &str| text.as_bytes().rchunks(2).rev().map(byte).collect::<Option<Vec<u8>>>();
    Ok(Arc::new(args.text_at(0)?.iter().map(|text| bytes(text?)).collect::<BinaryViewArray>()))
}

fn to_base64(args: &Arguments) -> Result<ArrayRef> {
    write_texts(&args.get::<BinaryViewArray>(0)?, |bytes, out| {
        STANDARD.encode_string(bytes, out);
        Ok(())
    })
}

/// Hive takes both alphabets, skips other characters, and stops at the first `=`.
fn from_base64(args: &Arguments) -> Result<ArrayRef> {
    let engine = GeneralPurpose::new(&base64::alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));
    let standard = |c: u8| match c {
        b'+' | b'-' => Some(b'+'),
        b'/' | b'_' => Some(b'/'),
        _ => c.is_ascii_alphanumeric().then_some(c),
    };
    let bytes = |text: &str| {
        let mut digits: Vec<u8> = text.bytes().take_while(|c| *c != b'=').filter_map(standard).collect();
        if digits.len() % 4 == 1 {
            digits.pop();
        }
        engine.decode(digits).ok()
    };
    Ok(Arc::new(args.text_at(0)?.iter().map(|text| bytes(text?)).collect::<BinaryViewArray>()))
}

fn encode(args: &Arguments) -> Result<ArrayRef> {
    let (values, names) = (args.text_at(0)?, args.text_at(1)?);
    let mut charsets = Last::new();
    let encoded = pairs(&values, &names).map(|row| {
        let Some((text, name)) = row else { return Ok(None) };
        let bytes = charsets.get(name, Charset::named)?.encode(text);
        bytes.map(Some).ok_or_else(|| format!("a string has a character that {name} lacks"))
    });
    Ok(Arc::new(encoded.collect::<Result<BinaryViewArray>>()?))
}

fn decode(args: &Arguments) -> Result<ArrayRef> {
    let (values, names) = (args.get::<BinaryViewArray>(0)?, args.text_at(1)?);
    let mut charsets = Last::new();
    write_texts(pairs(&values, &names), |(bytes, name), out| {
        *out =
            charsets.get(name, Charset::named)?.decode(bytes).ok_or_else(|| format!("a value is not valid {name}"))?;
        Ok(())
    })
}

/// The character sets that Hive documents.
#[derive(Clone, Copy)]
enum Charset {
    Ascii,
    Latin1,
    Utf8,
    Utf16,
    Utf16Be,
    Utf16Le,
}

impl Charset {
    fn named(name: &str) -> Result<Self> {
        match name.to_ascii_uppercase().replace(['-', '_'], "").as_str() {
            "USASCII" | "ASCII" => Ok(Self::Ascii),
            "ISO88591" | "LATIN1" => Ok(Self::Latin1),
            "UTF8" => Ok(Self::Utf8),
            "UTF16" => Ok(Self::Utf16),
            "UTF16BE" => Ok(Self::Utf16Be),
            "UTF16LE" => Ok(Self::Utf16Le),
            _ => Err(format!(
                "the character set '{name}' is not one of US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE and UTF-16LE"
            )),
        }
    }

    fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Ascii => text.is_ascii().then(|| text.into()),
            Self::Latin1 => text.chars().map(|c| u8::try_from(c).ok()).collect(),
            Self::Utf8 => Some(text.into()),
            Self::Utf16 if !text.is_empty() => Self::Utf16Be.encode(&format!("\u{feff}{text}")),
            Self::Utf16 | Self::Utf16Be => Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            Self::Utf16Le => Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        }
    }

    fn decode(self, bytes: &[u8]) -> Option<String> {
        let (encoding, bytes) = match (self, bytes) {
            (Self::Ascii, _) if !bytes.is_ascii() => return None,
            (Self::Latin1, _) => return Some(bytes.iter().copied().map(char::from).collect()),
            (Self::Ascii | Self::Utf8, _) => (encoding_rs::UTF_8, bytes),
            (Self::Utf16, [0xff, 0xfe, rest @ ..]) => (encoding_rs::UTF_16LE, rest),
            (Self::Utf16, [0xfe, 0xff, rest @ ..]) => (encoding_rs::UTF_16BE, rest),
            (Self::Utf16 | Self::Utf16Be, _) => (encoding_rs::UTF_16BE, bytes),
            (Self::Utf16Le, _) => (encoding_rs::UTF_16LE, bytes),
        };
        encoding.decode_without_bom_handling_and_without_replacement(bytes).map(String::from)
    }
}
