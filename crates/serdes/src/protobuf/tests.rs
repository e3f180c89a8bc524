//! Holds the walk in lockstep equal to the walk in order, on sound and spoilt records.

#[path = "../../tests/protobuf/generate.rs"]
mod generate;

use std::sync::Arc;

use fastrand::Rng;
use osmia_records::Block;
use osmia_types::Clock;

use super::build::LocatedBlock;
use super::lockstep::Lockstep;
use super::plan::Plan;
use super::route::Route;
use super::walker::Walker;
use super::{Mapping, Schema, columns};
use crate::{Located, Warnings};

#[test]
fn lockstep_finds_what_a_walk_in_order_finds() {
    let (clock, warnings) = (Clock::new("UTC", false).unwrap(), Warnings::default());
    let (mut compared, mut refused, mut oddities) = (0, 0, 0);
    for seed in 0..450 {
        let mut rng = Rng::with_seed(seed);
        // The enum lacks a number that the records have.
        let source = generate::schema(&mut rng).replace("= -5;", "= -6;");
        let (schema, descriptor) =
            (Schema::of_text(&source, &[], Arc::new(|_| Ok(None))).unwrap(), generate::descriptor(&source));
        let model = schema.message(Some("M0")).unwrap();
        let mut wanted = columns::derive(&model, &Mapping::Osmia, rng.bool()).unwrap();
        wanted.retain(|_| rng.usize(..4) > 0);
        let plan = Plan::new(&model, &wanted, &Mapping::Osmia).unwrap();
        let write = [generate::orderly_message, generate::message, generate::message_in_parts][seed as usize % 3];
        let count = [1, 5, 64, 150][rng.usize(..4)];
        let sound: Vec<_> = (0..count).map(|_| write(&descriptor, 0, &mut rng)).collect();
        let route = Route::learn(&sound.iter().map(Vec::as_slice).collect::<Vec<_>>(), &plan.root, &model);
        let mut end = 0;
        let ranges: Vec<_> = sound.iter().map(|record| (end..end + record.len(), end += record.len()).0).collect();
        for spoilt in [0, 1, 1, 1, 2, 2] {
            let mut bytes = sound.concat();
            (0..spoilt.min(end)).for_each(|_| bytes[rng.usize(..end)] ^= 1 << rng.u8(..8));
            let block = Block::of(&bytes);
            let start = || Walker::new(&plan, &model, block.data(), count);
            let mut in_order = start();
            let fault = (0..count).find_map(|row| in_order.message(&plan.root, ranges[row].clone(), row).err());
            let Some(together) = Lockstep::walk(start(), &plan, &route, ranges.iter().cloned()) else {
                let has_oneof = plan.spaces.iter().any(|space| space.oneofs.iter().any(|oneof| !oneof.are_scalars));
                assert!(fault.is_some() || has_oneof, "seed {seed}: sound records were refused");
                refused += usize::from(fault.is_some());
                continue;
            };
            assert!(fault.is_none(), "seed {seed}: {fault:?} went unseen");
            assert!(together.oddities == in_order.oddities, "seed {seed}");
            oddities += together.oddities.len();
            let [ours, theirs] = [together.spaces, in_order.spaces].map(|places| {
                let (plan, block, model, clock, warnings) = (&plan, &block, &model, &clock, &warnings);
                let located = LocatedBlock { plan, block, places, model, clock, warnings };
                (0..wanted.len()).map(|index| located.column(index)).collect::<Vec<_>>()
            });
            assert_eq!(ours, theirs, "seed {seed}");
            compared += 1;
        }
    }
    assert!(compared > 1000 && refused > 100 && oddities > 20, "{compared}, {refused}, {oddities}");
}
