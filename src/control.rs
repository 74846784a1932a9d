//! Threads, progress and interruption for long calls.

use std::cell::Cell;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

/// Hears how much work was done since it was last called, and returns whether to go on.
type Watcher<'a> = &'a (dyn Fn(u64) -> bool + Sync);

/// How a long call may run. The default uses every core and is never interrupted.
///
/// Results never depend on the number of threads.
#[derive(Clone, Copy, Default)]
pub struct Control<'a> {
    threads: Option<usize>,
    watcher: Option<Watcher<'a>>,
}

impl<'a> Control<'a> {
    /// Uses at most this many threads.
    pub fn threads(self, threads: usize) -> Self {
        let threads = Some(threads);
        Self { threads, ..self }
    }

    /// Calls `watcher`, from any thread, with the units of work (such as rounds) done since its
    /// last call. When it returns false, the call stops with [`Error::Interrupted`].
    pub fn watched_by(self, watcher: Watcher<'a>) -> Self {
        let watcher = Some(watcher);
        Self { watcher, ..self }
    }

    /// Reports finished work. Long loops call this every few milliseconds.
    pub fn report(&self, work: u64) -> Result<()> {
        match self.watcher {
            Some(go_on) if !go_on(work) => Err(Error::Interrupted),
            _ => Ok(()),
        }
    }

    /// Runs `task` on every item, on threads. Of several errors, returns the first item's.
    ///
    /// The calling thread takes part, and keeps calling the watcher while it waits, because only
    /// that thread can see Ctrl-C. Nested calls stay on their own thread.
    pub fn for_each<T>(
        &self,
        mut items: impl ExactSizeIterator<Item = T> + Send,
        task: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        let threads = self.threads.unwrap_or(usize::MAX).min(items.len());
        let wanted = threads > 1 && cores() > 1 && !INSIDE_TASK.get();
        let Some(pool) = wanted.then(pool).flatten() else {
            return items.try_for_each(task);
        };
        let queue = Mutex::new(Queue { items: items.enumerate(), failure: None });
        pool.in_place_scope(|scope| {
            let (working, all_done) = mpsc::channel::<()>();
            for working in vec![working; threads.min(cores()) - 1] {
                scope.spawn(|_| {
                    let _until_done = working;
                    drain(&queue, &task);
                });
            }
            drain(&queue, &task);
            while all_done.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                // A watcher that says stop says so to the workers too, and they report it.
                let _ = self.report(0);
            }
        });
        let queue = queue.into_inner().unwrap_or_else(PoisonError::into_inner);
        queue.failure.map_or(Ok(()), |(_, error)| Err(error))
    }
}

const POLL: Duration = Duration::from_millis(20);

thread_local!(static INSIDE_TASK: Cell<bool> = const { Cell::new(false) });

struct Queue<I> {
    items: I,
    failure: Option<(usize, Error)>,
}

fn drain<T>(
    queue: &Mutex<Queue<impl Iterator<Item = (usize, T)>>>,
    task: impl Fn(T) -> Result<()>,
) {
    let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let next = || {
        let mut queue = lock();
        queue.failure.is_none().then(|| queue.items.next())?
    };
    INSIDE_TASK.set(true);
    while let Some((index, item)) = next() {
        if let Err(error) = task(item) {
            let failure = &mut lock().failure;
            if failure.as_ref().is_none_or(|(first, _)| index < *first) {
                *failure = Some((index, error));
            }
        }
    }
    INSIDE_TASK.set(false);
}

fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// This process's own pool: threads do not survive `fork`, so a child must build another.
fn pool() -> Option<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let process = std::process::id();
    // A lock that was held across `fork` is never released, so never wait for it.
    let mut slot = POOL.try_lock().ok()?;
    if slot.is_none_or(|(owner, _)| owner != process) {
        let pool = ThreadPoolBuilder::new().num_threads(cores() - 1).build();
        *slot = Some((process, Box::leak(Box::new(pool.ok()?))));
    }
    slot.map(|(_, pool)| pool)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_visited_once() {
        let mut visits = vec![0; 1000];
        let visit = |count: &mut i32| {
            *count += 1;
            Ok(())
        };
        Control::default().for_each(visits.iter_mut(), visit).unwrap();
        assert_eq!(visits, [1; 1000]);
    }

    #[test]
    fn the_first_items_error_wins() {
        let fail_from_7 = |item: usize| match item {
            ..7 => Ok(()),
            _ => Err(Error::Invalid(item.to_string())),
        };
        let error = Control::default().for_each(0..100, fail_from_7);
        assert_eq!(error.unwrap_err().to_string(), "7");
    }
}
