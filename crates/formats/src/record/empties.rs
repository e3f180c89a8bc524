//! Notices empty records that may be none. After a bare length, any zeros read as valid records.

use osmia_records::{Block, Options};

/// As many as 512 zero bytes make in be32.
const LONG_GAP: usize = 128;
/// How many of a file's first records are searched for a pattern.
const OPENING: usize = 32;
/// As many as an eight-byte length makes in varint.
const MOST_IN_A_LENGTH: usize = 7;

/// Is shown all of one file's records, in order. A doubt is a sentence that lacks its subject, the file.
#[derive(Default)]
pub struct Empties {
    /// Which of the first records are empty.
    opening: Vec<bool>,
    /// How many have come since the last record that was not empty.
    trailing: usize,
}

impl Empties {
    /// `None` if the framing or the table vouches for empty records.
    pub fn watching(options: &Options) -> Option<Self> {
        let is_marked = options.extras.has_header || options.extras.separator.bytes().any(|byte| byte != 0);
        (!options.allow_zeros && options.framing.has_lengths() && !is_marked).then(Self::default)
    }

    pub fn note(&mut self, block: &Block) -> Option<String> {
        let empties = || block.ranges().map(|range| range.is_empty());
        let wanted = OPENING - self.opening.len();
        self.opening.extend(empties().take(wanted));
        let trailing = empties().rev().take_while(|is_empty| *is_empty).count();
        self.trailing = if trailing == empties().len() { self.trailing + trailing } else { trailing };

        // Any long run holds one of the records that this looks at first.
        let has_long_gap = empties().step_by(LONG_GAP).any(|is_empty| is_empty)
            && empties().collect::<Vec<_>>().split(|is_empty| !is_empty).any(|run| run.len() >= LONG_GAP);
        if has_long_gap {
            Some(doubt(&format!("has a run of {LONG_GAP} or more empty records, {CRASH}")))
        } else {
            (wanted > 0 && self.opening.len() == OPENING).then(|| self.wider_lengths()).flatten()
        }
    }

    /// At the file's end. One empty record there is likelier a row of defaults than what a crash left.
    pub fn finish(self) -> Option<String> {
        let wider = (self.opening.len() < OPENING).then(|| self.wider_lengths()).flatten();
        wider.or_else(|| (self.trailing > 1).then(|| doubt(&format!("ends in empty records, {CRASH}"))))
    }

    /// The high bytes of a wider big-endian length read as the same number of empty records before each real one.
    fn wider_lengths(&self) -> Option<String> {
        let before = self.opening.iter().position(|is_empty| !is_empty)?;
        let mut frames = self.opening.chunks(before + 1);
        let repeats = frames.all(|frame| frame == &self.opening[..frame.len()]);
        let cause = "has empty records before each of the others, so its lengths may be wider than its framing's, and \
                     those rows invented";
        ((1..=MOST_IN_A_LENGTH).contains(&before) && repeats).then(|| doubt(cause))
    }
}

const CRASH: &str = "which may be zeros that a crash left";

fn doubt(cause: &str) -> String {
    format!("{cause}; if they are records, set 'framing.allow.zeros'='true'")
}
