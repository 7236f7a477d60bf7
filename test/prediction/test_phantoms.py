from scenes import CROSSING, Body, drive, real_tubes, run

LORRY = Body("truck", 30 - 3.2j)


def test_a_parked_lorry_has_a_phantom_that_names_it(make_pipeline):
    records = run(make_pipeline(), drive(LORRY, seconds=2.5))[8:]
    phantoms = [[tube for tube in record["tubes"] if tube["phantom"]] for record in records]
    assert {(len(each), each[0]["occluder_id"], each[0]["category"]) for each in phantoms} == {
        (1, 1, "occlusion")
    }
    assert len({each[0]["track_id"] for each in phantoms}) == 1


def test_a_phantom_outlasts_its_occluders_track_until_it_is_passed(make_pipeline):
    records = run(make_pipeline(), drive(LORRY, seconds=5)[:15] + drive(seconds=5)[15:])
    phantoms = [[t["track_id"] for t in record["tubes"] if t["phantom"]] for record in records]
    assert phantoms[28] == phantoms[12] != []
    assert phantoms[-1] == []


def test_a_parked_row_is_one_phantom_and_never_a_risk(make_pipeline):
    row = [Body("car", x + side) for x in range(12, 70, 6) for side in (-3j, 3.5j)]
    for record in run(make_pipeline(), drive(*row)):
        phantoms = [tube for tube in record["tubes"] if tube["phantom"]]
        assert len(phantoms) <= 1
        assert not any("risk" in tube["states"] for tube in phantoms)


def test_a_phantom_gives_way_to_whoever_comes_out(make_pipeline):
    frames = drive(LORRY)[:15] + drive(LORRY, Body("person", 34 - 4.5j, 1.5j))[15:18]
    tubes = run(make_pipeline(), frames)[-1]["tubes"]
    assert [tube["phantom"] for tube in tubes if tube["label"] == "person"] == [False]


def test_one_stray_box_does_not_erase_a_phantom(make_pipeline):
    frames = drive(LORRY)[:15] + drive(LORRY, Body("person", 34 - 4.5j, 1.5j))[15:16]
    assert any(tube["phantom"] for tube in run(make_pipeline(), frames)[-1]["tubes"])


def test_phantoms_change_no_other_tube(make_pipeline):
    on, off = (
        run(make_pipeline(phantoms=each), drive(LORRY, CROSSING))[-10] for each in (True, False)
    )
    assert real_tubes(on) == off["tubes"]
