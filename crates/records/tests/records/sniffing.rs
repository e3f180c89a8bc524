//! Telling a file's format from its first bytes.

use osmia_records::{Codec, Framing, guess, sniff};

use crate::codecs::compress;
use crate::layouts::{LAYOUTS, LINES, messages};

#[test]
fn the_best_guess_is_the_true_one() {
    let mut cases = 0;
    for layout in &LAYOUTS {
        let (framing, file) = (layout.framing(), layout.write(&messages(40)));
        for codec in [Codec::None, Codec::SnappyJava, Codec::Lzop, Codec::HadoopLz4] {
            let guesses = guess("a", &compress(codec, &file.bytes, 1000).bytes, true);
            let never = [LINES, Framing::RcFile];
            assert!(guesses.iter().all(|guess| !never.contains(&guess.layout.framing)));
            if !never.contains(&framing) {
                let best = guesses.first().map(|guess| (guess.codec, &guess.layout.framing));
                assert_eq!(best, Some((codec, &framing)));
                cases += 1;
            }
        }
    }
    assert_eq!(cases, 16 * 4);
}

#[test]
fn text_with_one_line_of_base64_is_not_base64() {
    let guesses = guess("a", b"some words, and more\nCAE=\nthat is all.\n", true);
    assert!(guesses.iter().all(|guess| guess.layout.framing != Framing::Base64));
}

#[test]
fn containers_are_known_by_their_heads() {
    for layout in &LAYOUTS {
        let framing = layout.framing();
        let expected =
            matches!(framing, Framing::SequenceFile | Framing::RcFile).then(|| framing.name().to_uppercase());
        assert_eq!(sniff::container(&layout.write(&messages(3)).bytes), expected.as_deref());
    }
    let heads: [(&[u8], &str); 4] = [
        (b"ORC\x11\0\0\x0A\x06\x12\x04\x08\x07\x50\0", "ORC"),
        (b"ORC\x0A\x06\x12\x04\x08\x07\x50\0", "ORC"),
        (b"PAR1\x15\0\x15\x44\x15\x44", "PARQUET"),
        (b"Obj\x01\x04\x16avro.schema", "AVRO"),
    ];
    for (head, kind) in heads {
        assert_eq!(sniff::container(head), Some(kind));
    }
}

#[test]
fn delimited_text_is_never_a_container() {
    let mut cases = 0;
    for first in ["ORC", "ORCA", "ORCHID", "SEQ", "SEQUENCE", "RCF", "PAR1", "Obj"] {
        for separator in ["\x01", "\x02", "\x04", "\x06", "\t", "\n", "\r\n", ",", "|", "\x15", "\x1F"] {
            for second in ["", "1", "12", "3.5", "avro", "org.apache.hadoop.io.Text", "a\x02b\x03c"] {
                let text = format!("{first}{separator}{second}{separator}x.y\n").repeat(30);
                assert_eq!(sniff::container(text.as_bytes()), None, "{text:?}");
                cases += 1;
            }
        }
    }
    assert_eq!(cases, 8 * 11 * 7);
}
