package poolchaos.reader;

import java.util.List;
import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;

/** Leaves out every auto-configuration but those that the request names. */
public final class OnlyDataSources implements AutoConfigurationImportFilter {
  /** Their simple names, since the packages differ from one release to the next. */
  static List<Object> wanted;

  /** Spring asks about them all, and afterwards about each class that a kept one imports. */
  private boolean hasChosen;

  @Override
  public boolean[] match(String[] classes, AutoConfigurationMetadata metadata) {
    boolean[] kept = new boolean[classes.length];
    for (int i = 0; i < classes.length; i++) {
      kept[i] =
          hasChosen
              || (classes[i] != null && wanted.contains(classes[i].replaceFirst(".*\\.", "")));
    }
    hasChosen = true;
    return kept;
  }
}
