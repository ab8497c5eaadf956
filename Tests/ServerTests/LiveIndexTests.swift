import Foundation
import LocalResources
import TestSupport
import Testing

@Suite(.enabled(if: Environment.process["FIXTURES_HEAVY_TESTS"] == "1")) struct LiveIndexTests {
  @Test func inChromiumARequestAppearsAndTheScenarioSwitches() async throws {
    let driver = """
      <iframe src="~index"></iframe><script>
      const page = () => frames[0].document;
      const until = async find => { while (!find()) await new Promise(go => setTimeout(go, 100)); return find() };
      onload = async () => {
        await fetch('/a.test/late', { headers: { 'X-Mark': 'seen' } });
        const row = await until(() => [...page().querySelectorAll('details')].find(d => d.textContent.includes('/late')));
        row.querySelector('summary').click();
        const isShown = row.open && row.innerText.includes('seen');
        const choice = page().querySelector('select');
        choice.value = 'other';
        choice.dispatchEvent(new Event('change'));
        await until(() => page().querySelector('select') != choice);
        document.title = [isShown, await (await fetch('/a.test/a.txt')).text()];
      };
      </script>
      """
    let site = try Site([
      "driver.html": driver, "a.test/a.txt": "plain", "scenarios/other/a.test/a.txt": "switched",
    ])
    let page = try await Subprocess.run(
      chromium(profile: site.folder) + ["--virtual-time-budget=60000", site.base + "/driver.html"])
    #expect(page.out.contains("<title>true,switched</title>"))
  }
}
