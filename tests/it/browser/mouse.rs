//! Clicks at a spot, whatever is there by then, as a hand does.

use std::time::{Duration, SystemTime};

use serde_json::json;

use super::Browser;

#[derive(Clone, Copy)]
pub struct Spot(f64, f64);

impl Browser {
    /// Brings the pointer to the middle of an element.
    pub async fn aim_at(&self, css: &str) -> Spot {
        self.sees(css, "").await;
        let script = format!(
            "const element = document.querySelector({});
            element.scrollIntoView({{block: 'center'}});
            const {{x, y, width, height}} = element.getBoundingClientRect();
            return [x + width / 2, y + height / 2]",
            json!(css)
        );
        let (x, y) = serde_json::from_value(self.run(&script).await).unwrap();
        for (x, y) in [(0.0, 0.0), (x, y)] {
            self.dev_tools("Input.dispatchMouseEvent", json!({"type": "mouseMoved", "x": x, "y": y})).await;
        }
        Spot(x, y)
    }

    /// `kind` is `mousePressed` or `mouseReleased`.
    pub async fn button(&self, kind: &str, Spot(x, y): Spot, at: SystemTime) {
        let timestamp = at.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs_f64();
        let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1, "timestamp": timestamp});
        self.dev_tools("Input.dispatchMouseEvent", event).await;
    }

    pub async fn press(&self, spot: Spot, at: SystemTime) {
        self.button("mousePressed", spot, at).await;
        self.button("mouseReleased", spot, at).await;
    }

    /// Two clicks, stamped `gap_ms` apart. The second comes once the page says `text`, as if the first had been served
    /// in no time, so that it lands on the redrawn page however slow this machine is.
    pub async fn double_click(&self, css: &str, gap_ms: u64, text: &str) {
        let spot = self.aim_at(css).await;
        let first = SystemTime::now();
        self.press(spot, first).await;
        self.sees("body", text).await;
        self.press(spot, first + Duration::from_millis(gap_ms)).await;
    }
}
