"""A pytest plugin: `--slow-share=NUMBER` keeps the ordinary tests and one share of the slow ones.

The slow tests are packed into as many shares as they need. The number counts round and round them, so any number
picks one. The packing depends only on the tests' ids, so all xdist workers agree on it.
"""

import pytest

SHARE_SECONDS = 65  # What CI has to spare.
UNMEASURED_SECONDS = 35
# Seconds on one core of a busy machine, from `pytest -m slow --durations=0`: set-up and call of the longest case.
MEASURED_SECONDS = {
    "test_graph_finds_the_cell_that_the_partner_names_only_if_its_scorer_is_not_linear": 60,
    "test_the_positive_control_helps_with_true_labels_and_not_with_shuffled_ones": 53,
    "test_a_study_survives_a_restart_of_the_server": 53,
    "test_the_whole_report_fits_both_layouts_and_its_figures_are_camera_ready": 49,
    "test_a_worker_killed_mid_epoch": 45,
    "test_the_analysis_pages_filled": 41,
    "test_what_if_removes_and_writes_messages": 24,
    "test_installed_outside_the_checkout_it_serves_every_page_and_trains": 32,
    "test_results_on_ray_equal_the_local_ones": 30,
    "test_a_match_on_ray_equals_the_local_one": 29,
    "test_the_tutorial_ends_in_a_paper": 29,
    "test_a_run_is_retried_when_its_ray_worker_dies": 27,
    "test_every_kind_of_run_in_the_paper_study_trains_and_judges_each_view": 27,
    "test_a_real_model_knows_a_plain_fact_both_ways": 45,
    "test_a_download_that_hangs_can_be_cancelled_and_one_that_fails_says_why": 24,
    "test_stopping_retrying_and_deleting": 22,
    "test_the_same_run_from_two_tabs_and_the_command_line_trains_once": 22,
    "test_a_worker_that_cannot_load_torch_fails_its_jobs_and_a_retry_keeps_the_device": 19,
    "test_the_same_command_gives_the_same_predictions_in_another_workspace": 19,
    "test_with_the_candidates_loss_patience_waits_out_the_flat_start": 18,
    "test_on_simulated_games_it_beats_the_controls_that_read_no_labels_and_the_partner_model_helps": 17,
    "test_the_analysis_pages_empty": 15,
    "test_a_study_goes_on_past_a_failed_run_and_resumes": 14,
    "test_graph_fits_a_few_games_far_above_all_candidates": 11,
    "test_a_script_in_the_users_folder_does_not_replace_a_library": 10,
    "test_mutated_bytes_give_a_game_or_our_error": 10,
    "test_each_tom_model_fits_a_few_games": 8,
}


def pack_into_shares(seconds_by_test):
    """Longest first, each test joins the first share that has room. One that fits nowhere begins a new share."""
    longest_first = sorted(seconds_by_test, key=lambda test: (-seconds_by_test[test], test))
    shares = []
    for test in longest_first:
        for share in shares:
            taken = sum(seconds_by_test[member] for member in share)
            if taken + seconds_by_test[test] <= SHARE_SECONDS:
                share.append(test)
                break
        else:
            shares.append([test])
    return shares


def outside_the_share(seconds_by_test, number):
    """The slow tests that are not in the share which this number picks."""
    shares = pack_into_shares(seconds_by_test)
    if not shares:
        return set()
    chosen = shares[number % len(shares)]
    return set(seconds_by_test) - set(chosen)


def pytest_addoption(parser):
    parser.addoption("--slow-share", type=int, metavar="NUMBER", help="Of the slow tests, run only this share.")


def pytest_report_header(config):
    number = config.getoption("slow_share")
    if number is None:
        return None
    return f"With one share of the slow tests. To repeat it on this commit: make test SLOW_SHARE={number}"


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """It packs before -k and -m have dropped any test, so that they narrow a share and do not change it."""
    seconds_by_test = {
        item.nodeid: MEASURED_SECONDS.get(item.originalname, UNMEASURED_SECONDS)
        for item in items
        if item.get_closest_marker("slow")
    }
    yield
    number = config.getoption("slow_share")
    if number is None:
        return
    left_out = outside_the_share(seconds_by_test, number)
    config.hook.pytest_deselected(items=[item for item in items if item.nodeid in left_out])
    items[:] = [item for item in items if item.nodeid not in left_out]
