//! Runs that are unpacked ahead of the reader change nothing that it finds.

use fastrand::Rng;
use osmia_records::{Codec, Damage, Event, Extent, Framing, HEAD_SIZE, Offers, Options, Reader, Runs};

use crate::codecs::{be32, compress};

type Found = (Vec<(u64, Vec<u8>)>, Vec<Damage>);

/// Also gives how many runs there were, and how many bytes the reader read for itself.
fn read(file: &[u8], options: &Options, is_ahead: bool) -> (Found, usize, usize) {
    let read = |offset: u64, buffer: &mut [u8]| std::io::Read::read(&mut &file[offset as usize..], buffer);
    let (offers, mut reader) = (Offers::default(), Reader::new("a.snappy", options.clone(), Extent::ALL));
    let mut runs = is_ahead.then(|| Runs::new("a.snappy", options, &file[..HEAD_SIZE], &offers)).flatten();
    if runs.is_some() {
        reader.take_offers(offers.clone());
    }
    let (mut found, mut count, mut own) = (Found::default(), 0, 0);
    while let Some(event) = reader.next(|offset, buffer| read(offset, buffer).inspect(|size| own += size)).unwrap() {
        match event {
            Event::Damage(damage) => found.1.push(damage),
            Event::Records(block) if block.records().len() > 0 => {
                found.0.extend(block.records().map(|record| (record.position, record.bytes.to_vec())));
            }
            Event::Records(_) => match runs.as_mut().unwrap().next(read).unwrap() {
                Some(run) => {
                    offers.add(run.unpack());
                    count += 1;
                }
                None => offers.close(),
            },
        }
    }
    (found, count, own)
}

#[test]
fn sound_and_spoilt_files_read_as_they_do_alone() {
    let (mut rng, mut damaged) = (Rng::with_seed(1), 0);
    for (codec, chunk) in [(Codec::SnappyJava, 32 << 10), (Codec::HadoopSnappy, 9000), (Codec::HadoopSnappy, 218_422)] {
        let mut plain = Vec::new();
        while plain.len() < 3 << 20 {
            // Some records are longer than the room that a run has for the start of one.
            let size = if rng.usize(..300) == 0 { rng.usize(..100_000) } else { rng.usize(..300) };
            plain.extend(be32(size + 1));
            plain.extend((0..=size).map(|_| rng.u8(b'a'..b'e')));
        }
        // Two streams, one after the other.
        let sound = [&plain[..1 << 20], &plain[1 << 20..]].map(|part| compress(codec, part, chunk));
        let (ends, sound) = (sound[0].ends.clone(), sound.map(|stream| stream.bytes).concat());
        let options = Options::new(Framing::Be32);
        let (found, runs, own) = read(&sound, &options, true);
        assert!(found == read(&sound, &options, false).0 && found.1.is_empty(), "{codec:?}");
        assert!(runs >= 2 && own < 2 * HEAD_SIZE, "{codec:?}: {runs} runs, and {own} bytes read twice");
        for round in 0..16 {
            let (mut file, at) = (sound.clone(), rng.usize(HEAD_SIZE..sound.len()));
            match round % 4 {
                0 => file.truncate(at),
                1 => file[at..].fill(0),
                2 => file[ends[rng.usize(1..ends.len())].0 + rng.usize(..10)] ^= 1 << rng.u8(..8),
                _ => file[at..].iter_mut().take(40).for_each(|byte| *byte = rng.u8(..)),
            }
            let alone = read(&file, &options, false).0;
            assert!(read(&file, &options, true).0 == alone, "{codec:?}, round {round}");
            damaged += usize::from(!alone.1.is_empty());
        }
    }
    assert!(damaged > 36, "{damaged}");
}
