//! Reads the parts of a large file on several threads, with the same result as on one.

use std::num::NonZero;
use std::thread;

use super::Budget;

/// A smaller share is read sooner than a thread is started.
const MIN_BYTES_PER_THREAD: usize = 32 << 10;
/// Each thread may spend all of the budget before it is stopped, so this also bounds the memory.
const MAX_THREADS: usize = 4;
/// As for a main thread. The parser of CEL, which annotations can have, needs more than the default.
const STACK_BYTES: usize = 8 << 20;

/// How many threads are worth starting for a text of this length.
pub fn thread_count(bytes: usize) -> usize {
    match bytes / MIN_BYTES_PER_THREAD {
        0 | 1 => 1,
        shares => shares.min(MAX_THREADS).min(thread::available_parallelism().map_or(1, NonZero::get)),
    }
}

/// Divides the parts among the threads, and returns what `read` gives for each share, in order.
pub fn read_shares<Part: Sync, T: Send, E: Send>(
    parts: &[Part],
    threads: usize,
    budget: &mut Budget,
    read: impl Fn(&[Part], &mut Budget) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let mut shares = parts.chunks(parts.len().div_ceil(threads).max(1));
    let first = shares.next().unwrap_or_default();
    let before = *budget;
    thread::scope(|scope| {
        let read = &read;
        let start = |share| {
            let work = move || {
                let mut after = before;
                read(share, &mut after).ok().map(|result| (result, after))
            };
            (share, thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work))
        };
        let others: Vec<_> = shares.map(start).collect();
        let mut results = vec![read(first, budget)?];
        for (share, thread) in others {
            match thread.ok().and_then(|thread| thread.join().ok()?) {
                Some((result, after)) if budget.add_spending(&before, &after) => results.push(result),
                // Which error comes first, and on which line, depends on what the earlier shares have spent.
                _ => results.push(read(share, budget)?),
            }
        }
        Ok(results)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::yaml::node::RepeatedKeys;
    use crate::yaml::parser::{Part, parse, split};

    fn read_on(threads: usize, text: &str, mut budget: Budget) -> Result<Vec<String>, String> {
        let read = |parts: &[Part<'_>], budget: &mut Budget| {
            let documents = parts.iter().map(|part| parse(*part, RepeatedKeys::Refuse, budget));
            documents.map(|documents| Ok(format!("{:?}", documents?))).collect::<Result<Vec<_>, _>>()
        };
        let shares = read_shares(&Vec::from_iter(split(text)), threads, &mut budget, read);
        shares.map(|shares| shares.concat()).map_err(|error: crate::yaml::LineError| format!("{error:?}"))
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn the_documents_and_the_first_error_are_those_of_one_thread(
            text in "((a: 1\n|b: \\[x, z\\]\n|c: &c \\{d: e\\}\nf: \\*c\n|g: h:\n|){1,2}(\\[\n|||||||||)---\n){0,12}",
            left in 0..20_000usize,
            threads in 2..6usize,
        ) {
            let budget = Budget::nearly_spent(left);
            prop_assert_eq!(read_on(threads, &text, budget), read_on(1, &text, budget));
        }
    }
}
