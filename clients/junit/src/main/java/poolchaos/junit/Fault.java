package poolchaos.junit;

import com.google.gson.JsonElement;

/** Heals when it is closed. */
public final class Fault implements AutoCloseable {
  private final Lab lab;
  private final String name;

  Fault(Lab lab, String name) {
    this.lab = lab;
    this.name = name;
  }

  public String name() {
    return name;
  }

  /** Whether it has done anything to the traffic so far. */
  public boolean hit() {
    boolean latest = false;
    for (JsonElement each : lab.faults()) {
      if (each.getAsJsonObject().get("name").getAsString().equals(name)) {
        latest = each.getAsJsonObject().get("hit").getAsBoolean();
      }
    }
    return latest;
  }

  @Override
  public void close() {
    lab.heal(name);
  }
}
