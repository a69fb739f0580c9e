use std::process::ExitCode;

pub type Args = super::database::Settings;

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.open_and_migrate().await?;
    println!("The database is up to date.");
    Ok(ExitCode::SUCCESS)
}
