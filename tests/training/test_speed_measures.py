from scripts.speed.training import rollout_speeds, training_profile


def test_the_speed_measures_account_for_the_loop(tiny):
    profile = training_profile(str(tiny), seconds=0)
    assert min(profile.values()) > 0 and profile["env"] + profile["acting"] + profile["learning"] <= 1
    assert min(rollout_speeds(str(tiny), rounds=1).values()) > 0
