//! Runs docs/guide.md and docs/recipes.md: their `sh` blocks as one script, with each `text` block checked against the answer before it.

use super::*;

const GUIDE: &str = concat!(include_str!("../../../docs/guide.md"), include_str!("../../../docs/recipes.md"));
const CHECKPOINT: &str = "checkpoint";

#[tokio::test]
async fn the_guide_gets_the_answers_that_it_shows() {
    let (mut script, mut shown) = (String::new(), Vec::new());
    for block in GUIDE.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => script += commands,
            ("text", answer) => {
                script += &format!("echo {CHECKPOINT}\n");
                shown.push(answer.split_once(' ').unwrap());
            }
            (language, _) => panic!("a block of {language:?} would go unchecked"),
        }
    }
    let shop = Shop::open().await;
    let env = [("EARMARK_URL", shop.url()), ("EARMARK_API_KEY", shop.key().unwrap()), ("no_proxy", "127.0.0.1")];
    let output = tokio::process::Command::new("bash").args(["-euc", &script]).envs(env).output().await.unwrap();
    assert!(output.status.success(), "{output:?}");

    let printed = String::from_utf8(output.stdout).unwrap();
    let stretches: Vec<_> = printed.split_terminator(&format!("{CHECKPOINT}\n")).collect();
    assert!(!shown.is_empty() && stretches.len() == shown.len());
    for (stretch, (status, part)) in stretches.into_iter().zip(shown) {
        let mut answers: Vec<_> = stretch.lines().map(|line| line.rsplit_once(' ').unwrap()).collect();
        let last = answers.pop().unwrap();
        assert!(answers.iter().all(|(_, status)| status.starts_with('2')) && last.1 == status, "{stretch}");
        assert_includes(&serde_json::from_str(last.0).unwrap(), &serde_json::from_str(part).unwrap());
    }
    shop.audit().await;
}
