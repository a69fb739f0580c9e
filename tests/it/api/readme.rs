//! Runs the README's requests on the demo stock, and checks each answer against the comment beside it.

use earmark::tools::shop::demo_stock;

use super::*;

const README: &str = include_str!("../../../README.md");

#[tokio::test]
async fn the_readme_gets_the_answers_that_it_shows() {
    let shop = Shop::open().await;
    demo_stock::load(&shop).await.unwrap();
    let block = README.split("```").find_map(|block| block.strip_prefix("sh\n").filter(|sh| sh.starts_with("api()")));
    let script = block.unwrap().replace("http://127.0.0.1:8080", shop.url());
    let script = script.replace("$(cat .earmark/key)", shop.key().unwrap());
    let mut bash = tokio::process::Command::new("bash");
    let output = bash.args(["-euc", &script]).env("no_proxy", "127.0.0.1").output().await.unwrap();
    assert!(output.status.success(), "{output:?}");

    let printed = String::from_utf8(output.stdout).unwrap();
    let comments: Vec<_> = script.lines().filter_map(|line| line.split_once("  # ")?.1.split_once(' ')).collect();
    assert!(!comments.is_empty() && comments.len() == printed.lines().count(), "{printed}");
    for (answer, (status, part)) in printed.lines().zip(comments) {
        let body = answer.strip_suffix(status).unwrap_or_else(|| panic!("{answer} is not a {status}"));
        let part = &part[..=part.rfind('}').unwrap()];
        assert_includes(&serde_json::from_str(body).unwrap(), &serde_json::from_str(part).unwrap());
    }
    shop.audit().await;
}
