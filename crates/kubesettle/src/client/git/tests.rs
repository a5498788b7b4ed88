use testkit::Repository;

use super::*;

const OLD: &str = "image: v1\nreplicas: 2\n";
const NEW: &str = "image: v2\nreplicas: 2\n";

/// A repository whose latest commit, which is returned, has changed the image.
fn with_my_commit() -> (Repository, String) {
    let repository = Repository::new().unwrap();
    repository.commit(&[("app.yaml", OLD)]).unwrap();
    let mine = repository.commit(&[("app.yaml", NEW)]).unwrap();
    (repository, mine)
}

async fn ancestry(repository: &Repository, mine: &str, other: &str, may_fetch: bool) -> Ancestry {
    let git = Git::new(Some(repository.path().to_owned()));
    let commit = git.commit(mine).await.unwrap();
    git.ancestry(&commit, &AncestryRequest { other: other.to_owned(), may_fetch }).await
}

#[track_caller]
fn assert_lacks(ancestry: Ancestry, what: &str) {
    assert!(matches!(&ancestry, Ancestry::Unknown(missing) if missing.contains(what)), "{ancestry:?}");
}

#[tokio::test]
async fn the_files_say_whether_a_later_commit_has_taken_the_change_back() {
    for (files, expected) in [
        (&[("other.yaml", "")][..], Ancestry::Contains),
        (&[("app.yaml", "image: v3\nreplicas: 2\n")], Ancestry::Contains),
        (&[("app.yaml", "image: v2\nreplicas: 3\n")], Ancestry::Contains),
        (&[("app.yaml", OLD)], Ancestry::Reverts(None)),
        (&[("app.yaml", "image: v1\nreplicas: 3\n"), ("other.yaml", "")], Ancestry::Reverts(None)),
    ] {
        let (repository, mine) = with_my_commit();
        let later = repository.commit(files).unwrap();
        assert_eq!(ancestry(&repository, &mine, &later, false).await, expected, "{files:?}");
    }
}

#[tokio::test]
async fn a_line_that_was_only_added_is_reverted_if_it_goes_and_not_if_it_changes_or_moves() {
    let added = format!("{OLD}debug: true\n");
    for (files, expected) in [
        (&[("app.yaml", "image: v1\nreplicas: 3\n")][..], Ancestry::Reverts(None)),
        (&[("app.yaml", "image: v1\nreplicas: 2\ndebug: false\n")], Ancestry::Contains),
        (&[("moved.yaml", &*added)], Ancestry::Contains),
    ] {
        let repository = Repository::new().unwrap();
        repository.commit(&[("app.yaml", OLD)]).unwrap();
        let mine = repository.commit(&[("app.yaml", &added), ("notes.md", "debugging")]).unwrap();
        repository.git("rm app.yaml").unwrap();
        let later = repository.commit(files).unwrap();
        assert_eq!(ancestry(&repository, &mine, &later, false).await, expected, "{files:?}");
    }
}

#[tokio::test]
async fn the_revert_of_a_merge_takes_back_its_commits_until_they_land_again() {
    let repository = Repository::new().unwrap();
    repository.commit(&[("app.yaml", OLD)]).unwrap();
    repository.git("checkout -b feature").unwrap();
    repository.commit(&[("app.yaml", "image: v1.5\nreplicas: 2\n")]).unwrap();
    let mine = repository.commit(&[("app.yaml", NEW)]).unwrap();
    repository.git("checkout main").unwrap();
    repository.git("merge --no-ff --no-edit feature").unwrap();
    let revert = repository.revert("--mainline 1 HEAD").unwrap();
    assert_eq!(ancestry(&repository, &mine, &revert, false).await, Ancestry::Reverts(Some(revert)));
    let again = repository.commit(&[("app.yaml", "image: v2\nreplicas: 3\n")]).unwrap();
    assert_eq!(ancestry(&repository, &mine, &again, false).await, Ancestry::Contains);
}

#[tokio::test]
async fn a_revert_is_named_and_can_be_reverted_in_turn() {
    let (repository, mine) = with_my_commit();
    let revert = repository.revert(&mine).unwrap();
    let moved_on = repository.commit(&[("app.yaml", "image: v0\nreplicas: 2\n")]).unwrap();
    assert_eq!(ancestry(&repository, &mine, &moved_on, false).await, Ancestry::Reverts(Some(revert.clone())));

    repository.git(&format!("reset --hard {revert}")).unwrap();
    repository.revert(&revert).unwrap();
    let moved_on = repository.commit(&[("app.yaml", "image: v3\nreplicas: 2\n")]).unwrap();
    assert_eq!(ancestry(&repository, &mine, &moved_on, false).await, Ancestry::Contains);
}

#[tokio::test]
async fn an_earlier_commit_or_one_of_another_branch_does_not_contain_it() {
    let (repository, mine) = with_my_commit();
    let earlier = repository.git("rev-parse HEAD^").unwrap();
    repository.git(&format!("checkout -b other {earlier}")).unwrap();
    let unrelated = repository.commit(&[("other.yaml", "")]).unwrap();
    assert_eq!(ancestry(&repository, &mine, &earlier, false).await, Ancestry::Earlier);
    assert_eq!(ancestry(&repository, &mine, &unrelated, false).await, Ancestry::Unrelated);
}

#[tokio::test]
async fn what_a_checkout_lacks_is_named_and_fetched_only_if_that_is_allowed() {
    let (repository, mine) = with_my_commit();
    let [without_parent, with_parent] = [1, 2].map(|depth| repository.shallow_clone(depth).unwrap());
    let later = repository.commit(&[("other.yaml", "")]).unwrap();
    assert_lacks(ancestry(&with_parent, &mine, &later, false).await, "shallow and lacks that commit");
    assert_eq!(ancestry(&with_parent, &mine, &later, true).await, Ancestry::Contains);
    assert_lacks(ancestry(&without_parent, &mine, &later, true).await, "the commit before");
    let only_later = repository.shallow_clone(1).unwrap();
    assert_lacks(ancestry(&only_later, &mine, &later, false).await, "lacks the commit that is waited for");

    std::fs::remove_dir_all(repository.path().join(".git")).unwrap();
    assert_lacks(ancestry(&repository, &mine, &later, false).await, "no Git checkout");
}

#[tokio::test]
async fn a_name_is_resolved_if_git_knows_it_and_refused_if_it_can_be_none() {
    let (repository, mine) = with_my_commit();
    repository.git("tag --annotate --message release v2").unwrap();
    let git = Git::new(Some(repository.path().to_owned()));
    for name in ["HEAD", "v2", &mine[..6], &mine.to_uppercase()] {
        let commit = git.commit(name).await.unwrap();
        assert!(commit.hash.as_ref() == Some(&mine) && commit.made_at.is_some(), "{name}");
    }
    for name in ["1.2.3", "sha256:0123456789", "^main", "HEAD^..HEAD"] {
        assert_eq!(git.commit(name).await.unwrap().hash, None, "{name}");
    }
    for name in ["", "--all", "a b", "a\n"] {
        assert!(git.commit(name).await.is_err(), "{name:?}");
    }
}
