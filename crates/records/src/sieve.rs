//! `on.error=skip`: separates good records from bad, and decides whether what follows a bad one can be trusted.

use std::collections::VecDeque;

use crate::block::Span;
use crate::{Block, Damage, Event, Framing};

/// A bad record may mean a bad length, and then what follows it is not records at all.
const WITNESSES: usize = 3;

pub struct Sieve {
    framing_survives: bool,
    doubt: Option<Doubt>,
    ready: VecDeque<Event>,
    closed: bool,
}

struct Doubt {
    damage: Damage,
    witnesses: usize,
    /// Witnesses from earlier blocks.
    carried: Block,
}

impl Sieve {
    pub fn new(framing: &Framing) -> Self {
        Self { framing_survives: framing.survives_bad_records(), doubt: None, ready: VecDeque::new(), closed: false }
    }

    /// The next good block or reject. `read` gives the reader's events, and `check` judges a whole record.
    pub fn next<E>(
        &mut self,
        mut read: impl FnMut() -> Result<Option<Event>, E>,
        mut check: impl FnMut(&[u8]) -> Result<(), String>,
    ) -> Result<Option<Event>, E> {
        while self.ready.is_empty() && !self.closed {
            match read()? {
                Some(Event::Records(block)) => self.sift(block, &mut check),
                Some(Event::Damage(_)) if self.doubt.is_some() => self.give_up(),
                Some(damage) => self.ready.push_back(damage),
                None => {
                    self.settle();
                    self.closed = true;
                }
            }
        }
        Ok(self.ready.pop_front())
    }

    fn sift(&mut self, mut block: Block, check: &mut impl FnMut(&[u8]) -> Result<(), String>) {
        let mut kept = Vec::with_capacity(block.spans.len());
        let mut trusted = 0;
        let mut framing_lost = false;
        for span in &block.spans {
            let bytes = &block.data[span.start..span.end];
            match (check(bytes), &mut self.doubt) {
                (Ok(()), doubt) => {
                    kept.push(*span);
                    if doubt.as_mut().is_none_or(Doubt::is_settled_by_one_more) {
                        self.settle();
                        trusted = kept.len();
                    }
                }
                (Err(_), Some(_)) => {
                    framing_lost = true;
                    break;
                }
                (Err(reason), None) => {
                    let damage = Damage::local(span.position, reason, bytes);
                    self.doubt = Some(Doubt { damage, witnesses: 0, carried: Block::default() });
                    if self.framing_survives {
                        self.settle();
                    }
                }
            }
        }
        if let Some(Doubt { carried, .. }) = &mut self.doubt {
            for span in kept.drain(trusted..) {
                let start = carried.data.len() + span.header as usize;
                carried.data.extend(&block.data[span.start - span.header as usize..span.end]);
                carried.spans.push(Span { start, end: carried.data.len(), ..span });
            }
        }
        block.spans = kept;
        self.release(block);
        if framing_lost {
            self.give_up();
        }
    }

    fn release(&mut self, block: Block) {
        if !block.spans.is_empty() {
            self.ready.push_back(Event::Records(block));
        }
    }

    /// Only the doubted record was bad.
    fn settle(&mut self) {
        if let Some(Doubt { damage, carried, .. }) = self.doubt.take() {
            self.ready.push_back(Event::Damage(damage));
            self.release(Block::new(carried.data, carried.spans));
        }
    }

    fn give_up(&mut self) {
        if let Some(Doubt { damage, .. }) = self.doubt.take() {
            let reason = format!("{}; what follows is bad too, so the framing is lost", damage.reason);
            self.ready.push_back(Event::Damage(Damage { reason, ends_file: true, ..damage }));
        }
        self.closed = true;
    }
}

impl Doubt {
    fn is_settled_by_one_more(&mut self) -> bool {
        self.witnesses += 1;
        self.witnesses == WITNESSES
    }
}
