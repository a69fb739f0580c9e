//! Shows how far an import has got: as a bar on a terminal, and otherwise as a line whenever there is news.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::client::{Client, Method};

const INTERVAL: Duration = Duration::from_millis(500);
const LONGEST_POLL: Duration = Duration::from_secs(2);

/// Never returns. `sent` counts the bytes of a file of `size` as they go out.
pub async fn show(client: &Client, id: &str, sent: &AtomicU64, size: u64) -> ! {
    let style = ProgressStyle::with_template("{msg:32} {wide_bar} {elapsed}").expect("the template is valid");
    let bar = ProgressBar::new(size).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    let poll = client.raw(Method::GET, &format!("/v1/imports/{id}/progress")).timeout(LONGEST_POLL);
    let mut news = String::new();
    loop {
        tokio::time::sleep(INTERVAL).await;
        let sent = sent.load(Ordering::Relaxed);
        let (message, done, all) = if sent < size {
            (format!("Sent {}% of the file", sent * 100 / size), sent, size)
        } else {
            // Behind a load balancer only some polls reach the process that has the import.
            let Some(progress) = poll.send().await.ok().filter(|answer| answer.is_success()) else {
                bar.tick();
                continue;
            };
            match ["done", "levels"].map(|field| progress.json()[field].as_u64().unwrap_or(0)) {
                [_, 0] => ("Checking the file".into(), 0, 1),
                [done, all] => (format!("Counted {done} of {all} levels"), done, all),
            }
        };
        bar.set_length(all);
        bar.set_position(done);
        bar.set_message(message.clone());
        if bar.is_hidden() && message != news {
            eprintln!("{message}.");
        }
        news = message;
    }
}
