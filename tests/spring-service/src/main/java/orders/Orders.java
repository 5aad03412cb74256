package orders;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** A service that knows nothing of poolchaos. */
@SpringBootApplication
@RestController
public class Orders {
  private final JdbcTemplate database;

  Orders(JdbcTemplate database) {
    this.database = database;
  }

  @GetMapping("/")
  Integer count() {
    return database.queryForObject("SELECT 1", Integer.class);
  }

  @GetMapping("/orders")
  Integer countOrders() {
    return database.queryForObject("SELECT COUNT(*) FROM orders", Integer.class);
  }

  @PostMapping("/orders")
  void addOrder(@RequestParam String reference) {
    database.update("INSERT INTO orders VALUES (?)", reference);
  }

  /** Starts the service. */
  public static void main(String[] arguments) {
    SpringApplication.run(Orders.class, arguments);
  }
}
