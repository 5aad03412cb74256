package poolchaos.reader;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.json.JSONArray;
import org.json.JSONObject;
import org.springframework.boot.origin.Origin;
import org.springframework.boot.origin.OriginLookup;
import org.springframework.boot.origin.TextResourceOrigin;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.util.ClassUtils;

/** The keys of Spring's environment. */
final class Keys {
  /** How Spring Boot 1.5 names a file's properties. */
  private static final Pattern LOCATION = Pattern.compile("applicationConfig: \\[(.*)]");

  private Keys() {}

  /**
   * Those of the files and the command line, the strongest first, and any of {@code also} that are
   * set.
   */
  static JSONArray describe(ConfigurableApplicationContext context, JSONArray also)
      throws IOException {
    ConfigurableEnvironment environment = context.getEnvironment();
    List<EnumerablePropertySource<?>> sources = sourcesOf(environment);
    Set<String> keys = new LinkedHashSet<>();
    for (EnumerablePropertySource<?> source : sources) {
      if (!source.getName().startsWith("system")) {
        keys.addAll(Arrays.asList(source.getPropertyNames()));
      }
    }
    also.forEach(key -> keys.add(key.toString()));
    JSONArray described = new JSONArray();
    for (String key : keys) {
      PropertySource<?> source =
          sources.stream().filter(each -> each.containsProperty(key)).findFirst().orElse(null);
      if (source != null) {
        String text = String.valueOf(source.getProperty(key));
        JSONObject property =
            new JSONObject().put("key", key).put("text", text).put("source", source.getName());
        try {
          property.put("value", environment.resolvePlaceholders(text));
        } catch (IllegalArgumentException circular) {
          property.put("value", text);
        }
        described.put(withOrigin(property, context, source));
      }
    }
    return described;
  }

  /** As if no file had them. */
  static void remove(ConfigurableEnvironment environment, List<Object> keys) {
    for (EnumerablePropertySource<?> source : sourcesOf(environment)) {
      if (!Collections.disjoint(keys, Arrays.asList(source.getPropertyNames()))) {
        Map<String, Object> rest = new LinkedHashMap<>();
        Arrays.stream(source.getPropertyNames())
            .forEach(key -> rest.put(key, source.getProperty(key)));
        rest.keySet().removeAll(keys);
        environment
            .getPropertySources()
            .replace(source.getName(), new MapPropertySource(source.getName(), rest));
      }
    }
  }

  private static List<EnumerablePropertySource<?>> sourcesOf(ConfigurableEnvironment environment) {
    List<EnumerablePropertySource<?>> sources = new ArrayList<>();
    for (PropertySource<?> source : environment.getPropertySources()) {
      if (source instanceof EnumerablePropertySource) {
        sources.add((EnumerablePropertySource<?>) source);
      }
    }
    return sources;
  }

  private static JSONObject withOrigin(
      JSONObject property, ApplicationContext context, PropertySource<?> source)
      throws IOException {
    if (!ClassUtils.isPresent("org.springframework.boot.origin.Origin", null)) {
      Matcher location = LOCATION.matcher(source.getName());
      return location.lookingAt()
          ? property.put("file", context.getResource(location.group(1)).getURI().getPath())
          : property;
    }
    Origin origin = OriginLookup.getOrigin(source, property.getString("key"));
    if (origin instanceof TextResourceOrigin) {
      TextResourceOrigin place = (TextResourceOrigin) origin;
      property
          .put("file", place.getResource().getURI().getPath())
          .put("line", place.getLocation().getLine() + 1);
    }
    return property;
  }
}
