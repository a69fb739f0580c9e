//! The stock that `earmark dev` starts with.

use serde_json::json;

use crate::client::{Adjust, AdjustLine, Client, Error, Method};

/// SKU (which also names the artwork), name, description, price in cents, units.
const PRODUCTS: [(&str, &str, &str, u32, i64); 6] = [
    ("mug", "Enamel camp mug", "Steel inside, so it can go on the fire.", 1800, 10),
    ("cap", "Trail cap", "Washed cotton with a stitched patch.", 2800, 3),
    ("print", "Ridgeline print", "An edition of 25, one per customer.", 6500, 25),
    ("tote", "Canvas tote", "A waxed base and full-length straps.", 3400, 40),
    ("notebook", "Pocket notebook", "Ninety-six dotted pages that lie flat.", 900, 120),
    ("bottle", "Steel bottle", "Keeps a litre cold all day.", 3200, 0),
];
const LIMITED_DROP: &str = "print";
const ADJUSTMENT: &str = "demo-stock";

/// Needs the `stock` scope. Leaves a database that has had it once as it is, with whatever was sold or edited since.
pub async fn load(earmark: &Client) -> Result<(), Error> {
    if earmark.raw(Method::GET, &format!("/v1/adjustments/{ADJUSTMENT}")).await?.is_success() {
        return Ok(());
    }
    let mut lines = Vec::new();
    for (position, (sku, name, blurb, price_cents, units)) in PRODUCTS.into_iter().enumerate() {
        let metadata = json!({"blurb": blurb, "art": sku, "price_cents": price_cents, "position": position});
        earmark.put_item(sku, &json!({"name": name, "metadata": metadata})).await?.check()?;
        lines.push(AdjustLine::count(sku, units));
    }
    earmark.put_limit("print-drop", &json!({"skus": [LIMITED_DROP], "max_per_customer": 1})).await?.check()?;
    earmark.put_location("store", &json!({"name": "Store", "priority": 200})).await?.check()?;
    lines.push(AdjustLine::count("tote", 6).at("store"));
    earmark.adjust(ADJUSTMENT, &Adjust { reason: Some("demo stock".into()), ..Adjust::new(lines) }).await?.check()
}
