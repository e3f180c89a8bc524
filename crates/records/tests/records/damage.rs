//! Files cut at every byte, and with every byte flipped.

use osmia_records::{Codec, Framing};

use crate::codecs::{CODECS, compress};
use crate::harness::{Run, flipped};
use crate::layouts::{LAYOUTS, LINES, Layout, messages};

/// One that loses its way after damage, one with checksums, and one that finds its way again.
const CARRIED: [Framing; 3] = [Framing::Be32, Framing::TfRecord, LINES];

/// A cut shows unless it falls where the file could have ended. In lines and single records it is the record's own
/// check that shows it.
#[test]
fn a_cut_framing_gives_its_whole_records() {
    let mut cases = 0;
    for layout in &LAYOUTS {
        let file = layout.write(&messages(12));
        let run = Run::new(&layout.framing(), Codec::None).skipping();
        for cut in 0..=file.bytes.len() {
            let outcome = run.read(&file.bytes[..cut]);
            let (end, rows) = *file.ends.iter().rfind(|(end, _)| *end <= cut).unwrap();
            assert_eq!(outcome.rows, file.rows[..rows], "{layout:?} at {cut}");
            assert_eq!(outcome.damage.len(), usize::from(end != cut), "{layout:?} at {cut}: {:?}", outcome.damage);
            cases += 1;
        }
    }
    assert!(cases > 14 * 400, "{cases}");
}

/// A cut shows unless both the codec's stream and the framing could have ended there.
#[test]
fn a_cut_codec_gives_a_prefix_of_the_records() {
    let mut cases = 0;
    for framing in CARRIED {
        let file = Layout::Plain(framing.clone()).write(&messages(8));
        for (codec, _) in CODECS {
            let stored = compress(codec, &file.bytes, 100);
            let run = Run::new(&framing, codec).skipping();
            for cut in 0..=stored.bytes.len() {
                let outcome = run.read(&stored.bytes[..cut]);
                let plain = stored.ends.iter().find(|(end, _)| *end == cut).map(|(_, plain)| *plain);
                let hidden = file.ends.iter().any(|(end, _)| Some(*end) == plain);
                assert!(file.rows.starts_with(&outcome.rows), "{framing:?} in {codec:?} at {cut}");
                assert_eq!(outcome.damage.is_empty(), hidden, "{framing:?} in {codec:?} at {cut}");
                cases += 1;
            }
        }
    }
    assert!(cases > 3 * 13 * 150, "{cases}");
}

#[test]
fn flips_in_a_framing() {
    let mut cases = 0;
    for layout in &LAYOUTS {
        let (framing, file) = (layout.framing(), layout.write(&messages(12)));
        let run = Run::new(&framing, Codec::None).skipping();
        let one_by_one = run.clone().with(|o| o.max_records = 1);
        for at in 0..file.bytes.len() {
            for mask in [1 << (at % 8), 0xFF] {
                let damaged = flipped(&file.bytes, at, mask);
                let outcome = run.read(&damaged);
                assert_eq!(outcome, one_by_one.read(&damaged), "{layout:?} at {at}");
                if framing == Framing::TfRecord {
                    assert_eq!((outcome.rows.len(), outcome.damage.len()), (11, 1), "at {at}");
                    assert!(outcome.rows.iter().all(|row| file.rows.contains(row)), "at {at}");
                }
                // These give each length twice, so a flip can change a row but can't lose one in silence.
                if matches!(framing, Framing::SequenceFile | Framing::RcFile) && outcome.damage.is_empty() {
                    assert_eq!(outcome.rows.len(), 12, "{layout:?} at {at}");
                }
                cases += 1;
            }
        }
    }
    assert!(cases > 14 * 400 * 2, "{cases}");
}

#[test]
fn flips_in_a_codec() {
    use Codec::{Bzip2, Deflate, Gzip, Lz4Frame, Lzop, SnappyFramed, Zstd};
    let mut cases = 0;
    for framing in CARRIED {
        let file = Layout::Plain(framing.clone()).write(&messages(8));
        for (codec, _) in CODECS {
            let stored = compress(codec, &file.bytes, 100);
            let run = Run::new(&framing, codec).skipping();
            for at in 0..stored.bytes.len() {
                let mask = 1 << (at % 8);
                let outcome = run.read(&flipped(&stored.bytes, at, mask));
                // No checksum covers the kind of a framed snappy chunk, and this makes it one to pass over.
                let passed_over = codec == SnappyFramed && mask == 0x80 && stored.ends.iter().any(|end| end.0 == at);
                if matches!(codec, Bzip2 | Deflate | Gzip | Lz4Frame | Lzop | SnappyFramed | Zstd) && !passed_over {
                    assert!(
                        !outcome.damage.is_empty() || outcome.rows == file.rows,
                        "{framing:?} in {codec:?} at {at}"
                    );
                }
                cases += 1;
            }
        }
    }
    assert!(cases > 3 * 13 * 150, "{cases}");
}

#[test]
fn reading_picks_up_after_a_bad_chunk() {
    let mut cases = 0;
    for layout in LAYOUTS.iter().filter(|layout| layout.framing() != Framing::Single) {
        let (framing, file) = (layout.framing(), layout.write(&messages(60)));
        let stored = compress(Codec::SnappyFramed, &file.bytes, 90);
        let (chunk_end, _) = stored.ends[12];
        let damaged = flipped(&stored.bytes, chunk_end - 1, 1);
        let run = Run::new(&framing, Codec::SnappyFramed);
        let outcome = run.read(&damaged);
        let resumes = framing.survives_bad_records();
        assert_eq!(outcome.only_damage("checksum").ends_file, !resumes, "{layout:?}");
        assert!(outcome.rows.iter().all(|row| file.rows.contains(row)), "{layout:?}");
        assert_eq!(outcome.rows.last() == file.rows.last(), resumes, "{layout:?}");
        assert_eq!(run.with(|o| o.max_records = 1).read(&damaged), outcome, "{layout:?}");
        cases += 1;
    }
    assert_eq!(cases, 18);
}

#[test]
fn a_seek_into_a_bad_chunk_reports_it_and_keeps_positions() {
    for framing in [Framing::TfRecord, LINES] {
        let file = Layout::Plain(framing.clone()).write(&messages(30));
        let stored = compress(Codec::SnappyFramed, &file.bytes, 90);
        let position = file.rows.iter().map(|row| row.position).find(|at| *at > 200 && at % 90 > 1).unwrap();
        let (chunk_end, _) = *stored.ends.iter().find(|(_, plain)| *plain as u64 > position).unwrap();
        let run = Run::new(&framing, Codec::SnappyFramed).at(position..u64::MAX);
        let outcome = run.read(&flipped(&stored.bytes, chunk_end - 1, 1));
        assert_eq!(outcome.only_damage("checksum").position, position);
        assert!(outcome.rows.len() > 10 && file.rows.ends_with(&outcome.rows), "{framing:?}");
    }
}
